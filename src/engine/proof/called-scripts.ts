import { posix } from 'node:path';
import type { History } from '../../adapters/git/index.js';
import type { FileVersions, ReadVersions } from './file-versions.js';
import { programsOf, runnerSettingsOf, scriptsOf } from './manifests.js';
import { filesLoadedBy, scriptsNamedIn } from './named-scripts.js';

const MAX_SCRIPT_DEPTH = 4;
const MAX_FOLDERS = 1000;
const RUNNER_SETTINGS = /(^|\/)(\.mocharc\.\w+|(jest|vitest|vite|ava)\.config\.[\w.]+|bunfig\.toml)$/;

/** The files that the commands run, directly or through the base's `package.json`, Makefile, shell scripts and runner settings. */
export async function calledScripts(
  history: History,
  base: string,
  readVersions: ReadVersions,
  commands: string[],
  changedPaths: string[],
): Promise<Set<string>> {
  const folders = [...new Set(changedPaths.flatMap(foldersAbove))].slice(0, MAX_FOLDERS);
  const neighbours = await history.existing(
    base,
    folders.map((folder) => `${folder}/`),
  );
  const entryPoints = neighbours.filter(
    (path) => /(^|\/)(package\.json|Makefile)$/.test(path) || RUNNER_SETTINGS.test(path),
  );
  const called = new Set(commands.flatMap((command) => scriptsNamedIn(command)));

  let shellText = commands.join('\n');
  const read = new Map<string, FileVersions>();
  for (let depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
    const unread = [...entryPoints, ...called].filter((path) => !read.has(path) && isInRepository(path));
    for (const path of unread) read.set(path, { path, before: null, after: null });
    for (const [path, file] of await readVersions(unread)) read.set(path, file);
    for (const { path, before } of read.values()) {
      for (const text of calledText(path, before ?? '', shellText).filter((one) => !shellText.includes(one))) {
        shellText += `\n${text}`;
        for (const script of [...scriptsNamedIn(text), ...scriptsNamedIn(text, posix.dirname(path))])
          called.add(script);
      }
    }
  }
  for (const { path, before } of read.values()) {
    const [folder, isManifest] = [posix.dirname(path), posix.basename(path) === 'package.json'];
    const settings = isManifest ? runnerSettingsOf(before ?? '') : RUNNER_SETTINGS.test(path) ? before : null;
    for (const file of filesLoadedBy(settings ?? '', folder)) called.add(file);
    // A check that starts the product does not make it a runner.
    for (const program of isManifest ? programsOf(before ?? '') : []) called.delete(posix.join(folder, program));
  }
  return called;
}

/** A package's script names files from its own folder, which from the root may lead outside. */
const isInRepository = (path: string) => !/^(\.\.(\/|$)|\/)/.test(path);

const foldersAbove = (path: string) =>
  path.split('/').map((_, depth, parts) => posix.join('.', ...parts.slice(0, depth)));

/** The shell text in a file that `callers` would run. */
function calledText(path: string, content: string, callers: string): string[] {
  const name = posix.basename(path);
  if (!content) return [];
  if (/\.(ba)?sh$/.test(name) || /^#!.*sh\b/.test(content)) return [content];
  const words = new Set(callers.split(/[^\w:.-]+/));
  if (name === 'Makefile') return words.has('make') ? [content] : [];
  if (name !== 'package.json') return [];
  // `run-s test:*` calls every script with that prefix.
  const prefixes = [...words].filter((word) => word.endsWith(':'));
  const isCalled = (script: string) =>
    words.has(script) ||
    words.has(script.replace(/^(pre|post)/, '')) ||
    prefixes.some((prefix) => script.startsWith(prefix));
  return Object.entries(scriptsOf(content)).flatMap(([script, text]) => (isCalled(script) ? text : []));
}
