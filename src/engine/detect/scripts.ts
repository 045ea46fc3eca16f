import { posix } from 'node:path';
import { z } from 'zod';
import { namesPublishing, type Role, roleOfCommand, roleOfName, strongest, unwrapped } from './roles.js';
import { commandsOf, folderIn, statementsOf, type Words } from './shell.js';
import type { Tree } from './tree.js';

const MAX_DEPTH = 5;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const TASK_RUNNER = /^(npm|pnpm|yarn|bun|make|just|task|rake|turbo|nx|lerna|tox|nox|composer|deno|node|tsx|python\d?)$/;

/** What their arguments are called says nothing. */
const UTILITY = /^(grep|sed|awk|find|xargs|cp|mv|rm|ln|mkdir|touch|chmod|curl|wget|tar|unzip|git|test)$/;

const scriptsSchema = z.object({ scripts: z.record(z.string(), z.unknown()).default({}) });

/** What a command such as `npm run lint` or `make test` stands for. */
interface Script {
  name: string;
  /** With the scripts that run before and after it. */
  texts: string[];
}

/** Tells what commands do, by following them into `package.json` and the Makefile. */
export class Scripts {
  private readonly roles = new Map<string, Role>();

  constructor(private readonly tree: Tree) {}

  async roleOf(commands: Words[], folder: string, depth = 0): Promise<Role> {
    const roles: Role[] = [];
    let current = folder;
    for (const words of commands) {
      if (words[0] === 'cd') current = folderIn(current, words[1] ?? '.') ?? current;
      // Scripts that call each other many times would otherwise take exponential time.
      const key = JSON.stringify([words, current, depth]);
      const role = this.roles.get(key) ?? (await this.roleOfOne(words, current, depth));
      this.roles.set(key, role);
      roles.push(role);
    }
    return strongest(roles);
  }

  /** `npm run test` as the commands that its script joins with `&&`. Empty for anything else. */
  async partsOf(words: Words, folder: string): Promise<string[]> {
    const [manager = '', ...rest] = words;
    const script = await this.packageScript(words, folder);
    if (!script || rest.at(-1) !== script.name || rest.some((word) => word.startsWith('-'))) return [];
    const parsed = script.texts.map(statementsOf);
    const parts = parsed.flatMap(({ statements }) => statements);
    if (parts.length < 2 || !parsed.every(({ isFlat }) => isFlat)) return [];
    // It may keep no node_modules folder.
    const isModernYarn = manager === 'yarn' && this.tree.paths.has(posix.join(folder, '.yarnrc.yml'));
    return parts.map(({ text, commands }) => {
      if (/^(npm|npx|pnpm|yarn|bun|node)$/.test(commands[0]?.[0] ?? '')) return text;
      return isModernYarn ? `yarn exec ${text}` : `PATH="$PWD/node_modules/.bin:$PATH" ${text}`;
    });
  }

  /** The text of the targets' recipes, or of the script. */
  async textOf(words: Words, folder: string): Promise<string> {
    const script = (await this.packageScript(words, folder)) ?? (await this.makeTargets(words, folder));
    return script?.texts.join('\n') ?? '';
  }

  private async roleOfOne(given: Words, folder: string, depth: number): Promise<Role> {
    const words = unwrapped(given);
    const [program = '', ...rest] = words;
    const known = roleOfCommand(words);
    const script = (await this.packageScript(words, folder)) ?? (await this.makeTargets(words, folder));
    if (script && (known === 'unknown' || program === 'make')) {
      const inside =
        depth < MAX_DEPTH ? await this.roleOf(script.texts.flatMap(commandsOf), folder, depth + 1) : 'noise';
      return roleOfScript(script.name, inside, known);
    }
    if (known !== 'unknown') return known;
    const operands = rest.filter((word) => !word.startsWith('-') && word !== 'run');
    if (/^(rm|mv)$/.test(program) && depth === 0 && operands.some((path) => this.isTracked(posix.join(folder, path))))
      return 'alter';
    if (UTILITY.test(program)) return 'unknown';
    // These run a program of the project's by its name.
    const direct = /^(pnpm|yarn|bun)$/.test(program) ? roleOfCommand(rest.slice(rest[0] === 'run' ? 1 : 0)) : 'unknown';
    if (direct !== 'unknown' && direct !== 'noise') return direct;
    const names = TASK_RUNNER.test(program) ? operands : [program, ...operands.slice(0, 1)];
    if (names.some(namesPublishing)) return 'publish';
    const targets = rest.filter((word) => /^--targets?=/.test(word)).flatMap((word) => word.split(','));
    const named = strongest([...names, ...targets].map(roleOfName));
    if (named !== 'unknown' && named !== 'noise') return named;
    return /^(tox|nox)$/.test(program) ? 'test' : program === 'make' ? 'build' : 'unknown';
  }

  private isTracked(path: string): boolean {
    const folder = path.replace(/\/?$/, '/');
    return this.tree.paths.has(path) || [...this.tree.paths].some((each) => each.startsWith(folder));
  }

  private async packageScript([manager = '', ...rest]: Words, folder: string): Promise<Script | null> {
    if (!/^(npm|pnpm|yarn|bun)$/.test(manager)) return null;
    if (rest.some((word) => /^(-r|--recursive|--filter|-F|--workspaces?|-w|--prefix|-C|--cwd)(=|$)/.test(word)))
      return null;
    const [first = '', second = ''] = rest.filter((word) => !word.startsWith('-'));
    const isExplicit = /^run(-script)?$/.test(first);
    if (!isExplicit && (manager === 'npm' ? first !== 'test' : manager === 'bun' && first === 'test')) return null;
    const name = isExplicit ? second : first;
    const path = posix.join(folder, 'package.json');
    const read = async () => scriptsSchema.parse(JSON.parse((await this.tree.text(path)) || '{}')).scripts;
    const scripts = (await this.tree.orPassOver(path, read)) ?? {};
    if (typeof scripts[name] !== 'string') return null;
    const texts = [`pre${name}`, name, `post${name}`].map((each) => scripts[each]);
    return { name, texts: texts.filter((text) => typeof text === 'string') };
  }

  private async makeTargets([program, ...rest]: Words, folder: string): Promise<Script | null> {
    const path = MAKEFILES.map((name) => posix.join(folder, name)).find((each) => this.tree.paths.has(each));
    if (program !== 'make' || !path || rest.some((word) => /^-[Cf]/.test(word))) return null;
    const rules = makeRules((await this.tree.orPassOver(path, () => this.tree.text(path))) ?? '');
    const targets = rest.filter((word) => rules.has(word));
    if (targets.length === 0) return null;
    const texts = targets.flatMap((target) => {
      const { needs = [], recipe = [] } = rules.get(target) ?? {};
      return [...needs.filter((need) => rules.has(need)).map((need) => `make ${need}`), ...recipe];
    });
    return { name: targets.join(' '), texts };
  }
}

/** What a script does counts for more than its name: `lint` may write, and `format` may only check. */
function roleOfScript(name: string, inside: Role, known: Role): Role {
  const named = roleOfName(name);
  if (inside === 'publish' || namesPublishing(name)) return 'publish';
  if (named === 'measure' || named === 'write') return named;
  if (inside === 'partial' || inside === 'watch' || inside === 'test') return inside;
  if (named === 'build' || (named === 'install' && inside !== 'lint')) return named;
  if (inside === 'write' || inside === 'lint') return inside;
  if (known === 'test') return known;
  if (named !== 'unknown') return named;
  return inside === 'noise' || inside === 'alter' ? 'unknown' : inside;
}

export function makeRules(text: string): Map<string, { needs: string[]; recipe: string[] }> {
  const rules = new Map<string, { needs: string[]; recipe: string[] }>();
  let recipe: string[] = [];
  for (const line of text.replaceAll('\\\n', ' ').split('\n')) {
    if (line.startsWith('\t')) recipe.push(line.replace(/^[\s@+-]+/, '').replace(/^\$[({]MAKE[)}]/, 'make'));
    const [, targets, needs = '', inline] = /^([\w./-][\w./ -]*)::?(?![:=])([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (!targets) continue;
    recipe = inline ? [inline] : [];
    for (const target of targets.trim().split(/ +/)) rules.set(target, { needs: needs.trim().split(/\s+/), recipe });
  }
  return rules;
}
