import semver from 'semver';
import { PACKAGE_MANAGERS, toolNamed } from './catalog.js';
import type { Need } from './needs.js';
import type { Supply } from './supply.js';
import type { Installation, Toolchain } from './types.js';
import { ANY, isChannel, satisfies, widen } from './versions.js';

interface Choice {
  need: Need;
  found: Installation | undefined;
}

/** Package managers come first: they may need a newer Node, and on the PATH they go before the npm that Node brings. */
export async function choose(needs: Need[], supply: Supply): Promise<Toolchain> {
  const choices: Choice[] = [];
  const add = async (need: Need) => choices.push({ need, found: await closestTo(need, supply) });
  for (const need of needs.filter(({ tool }) => PACKAGE_MANAGERS.includes(tool))) await add(need);
  const managers = [...choices];

  const node = nodeNeed(
    needs.find(({ tool }) => tool === 'node'),
    managers,
  );
  if (node) await add(node);
  const nodeVersion = choices.find(({ need }) => need === node)?.found?.version;
  const unavailable: string[] = [];
  for (const choice of managers) {
    const { found } = choice;
    if (!found?.nodeRange || !nodeVersion || satisfies(nodeVersion, found.nodeRange)) continue;
    choice.found = (await supply.onOwnNode(found, found.nodeRange)) ?? found;
    if (choice.found !== found || node?.kind !== 'file') continue;
    unavailable.push(`${found.tool} ${found.version} needs node ${found.nodeRange}, which could not be installed.`);
  }
  for (const need of needs.filter(({ tool }) => tool !== 'node' && !PACKAGE_MANAGERS.includes(tool))) await add(need);

  const used: string[] = [];
  const notes: string[] = [];
  for (const choice of choices) {
    const { need, found } = choice;
    if (found && isAsked(need, found.version)) {
      used.push(`Using ${need.tool} ${found.version}, for ${need.origin}.`);
      continue;
    }
    const sentence = describeLack(choice, [...(supply.failures.get(need.tool) ?? [])]);
    (isAcceptable(choice) ? notes : unavailable).push(sentence);
  }
  const chosen = choices.flatMap(({ found }) => found ?? []);
  return {
    mounts: [...new Map(chosen.flatMap(({ mounts }) => mounts).map((mount) => [mount.target, mount])).values()],
    path: chosen.flatMap(({ path }) => path),
    env: Object.assign(quietProxy(nodeVersion), ...chosen.map(({ env }) => env)),
    key: chosen.map(({ tool, version, path }) => [`${tool}@${version}`, ...path].join(':')).join(' '),
    used,
    notes,
    unavailable,
  };
}

/** These versions warn at each start that they use the sandbox's proxy, which fails a test that expects no output. */
function quietProxy(nodeVersion = ''): Record<string, string> {
  return satisfies(nodeVersion, '^22.21 || ^24') ? { NODE_OPTIONS: '--disable-warning=UNDICI-EHPA' } : {};
}

/** What the package managers need narrows the choice of Node, unless a version file has made it. */
function nodeNeed(declared: Need | undefined, managers: Choice[]): Need | undefined {
  const demanding = managers.flatMap(({ need, found }) => (need.essential && found?.nodeRange ? found : []));
  const [first] = demanding;
  if (!first || declared?.kind === 'file') return declared;
  const limits = demanding.flatMap(({ nodeRange }) => nodeRange ?? []);
  if (declared) return { ...declared, limits: [...declared.limits, ...limits] };
  const origin = `${first.tool} ${first.version}`;
  return { tool: 'node', kind: 'range', origin, ranges: limits.slice(0, 1), limits, essential: true };
}

const samePatchLine = ({ ranges }: Need) => ranges.flatMap((range) => widen(range, 2));

/** The version that was asked for; or else another patch of it, another of its line, one within the limits, or any. */
async function closestTo(need: Need, supply: Supply): Promise<Installation | undefined> {
  const { tool, ranges, limits } = need;
  const sameLine = ranges.flatMap((range) => widen(range, toolNamed(tool).lineLength));
  for (const wanted of [ranges, samePatchLine(need), sameLine, limits.slice(0, 1)]) {
    const found = await supply.find(tool, wanted, limits);
    if (found) return found;
  }
  return supply.preinstalled(tool);
}

const isAsked = ({ ranges, limits }: Need, version: string) =>
  ranges.some((range) => satisfies(version, range)) &&
  limits.every((limit) => isChannel(version) || satisfies(version, limit));

/** Whether the result of the checks means what it would with the version that was asked for. */
function isAcceptable({ need, found }: Choice): boolean {
  if (!need.essential) return true;
  if (!found) return false;
  const { version } = found;
  if (!need.limits.every((limit) => satisfies(version, limit))) return false;
  if (need.floating || samePatchLine(need).some((range) => satisfies(version, range))) return true;
  // CI tests a sample of what the project supports: what its manifest allows, or what lies between tested versions.
  const span = need.ranges.filter((range) => !isChannel(range));
  const isBetween =
    span.some((range) => semver.gtr(version, range)) && span.some((range) => semver.ltr(version, range));
  return need.kind === 'ci' && (need.limits.length > 0 || isBetween);
}

function describeLack({ need, found }: Choice, failures: string[]): string {
  const { tool, ranges, limits, origin } = need;
  const others = limits.filter((limit) => !ranges.includes(limit)).join(' and ');
  const asked = [tool, ranges.filter((range) => range !== ANY).join(' or '), others && `(within ${others})`];
  const cause = failures.length > 0 ? failures.join('; ') : 'no source has it';
  const instead = found ? `${tool} ${found.version} was used instead` : 'the work went on without it';
  return `${origin} asks for ${asked.filter(Boolean).join(' ')}, which could not be installed (${cause}); ${instead}.`;
}
