import semver from 'semver';
import { PACKAGE_MANAGERS, toolNamed } from './catalog.js';
import type { Declarations } from './requests/index.js';
import type { VersionRequest } from './types.js';
import { ANY, isChannel, newestFirst } from './versions.js';

const MAX_TOOLS = 30;
const PRECEDENCE: VersionRequest['kind'][] = ['file', 'ci', 'lock', 'range', 'command'];
/** What a command that calls a package manager gets, where nothing names a version. */
const BY_COMMAND: Record<string, string[]> = { pnpm: ['10', ANY], yarn: ['1', ANY], bun: [ANY], uv: [ANY] };

/** All that a repository says about one tool, with its precedence applied. */
export interface Need extends VersionRequest {
  /** The ranges of manifests. They narrow the choice, unless a version file has made it. */
  limits: string[];
  /** False for a tool that only some job of CI sets up, such as Python for a project's web site. */
  essential: boolean;
}

export function needsOf({ requests, paths }: Pick<Declarations, 'requests' | 'paths'>, commands: string[]): Need[] {
  const isCalled = (tool: string) => commands.some((command) => toolNamed(tool).commands?.test(command));
  const called = Object.entries(BY_COMMAND)
    .filter(([tool]) => isCalled(tool))
    .map(([tool, ranges]): VersionRequest => ({ tool, ranges, kind: 'command', origin: 'a setup or check command' }));
  const all = [...requests, ...called].sort((a, b) => PRECEDENCE.indexOf(a.kind) - PRECEDENCE.indexOf(b.kind));

  return [...new Set(all.map(({ tool }) => tool))].slice(0, MAX_TOOLS).flatMap((tool) => {
    const own = all.filter((request) => request.tool === tool);
    const ofKind = (kind: VersionRequest['kind']) => own.filter((request) => request.kind === kind);
    const [first] = own;
    if (!first) return [];
    // A library's `engines` may list every package manager that its users could have.
    const isOnlyAllowed = PACKAGE_MANAGERS.includes(tool) && own.every(({ kind }) => kind === 'range');
    const hasManifest = toolNamed(tool).manifests?.some((path) => paths.includes(path)) ?? false;
    return {
      ...(first.kind === 'ci' ? mostTested(first, ofKind('ci')) : first),
      limits: first.kind === 'file' ? [] : ofKind('range').flatMap(({ ranges }) => ranges),
      essential: !isOnlyAllowed && (own.some(({ kind }) => kind !== 'ci') || hasManifest || isCalled(tool)),
    };
  });
}

/**
 * The versions that the most setup steps accept, newest first. With a test matrix of 20 and 22 and a lint job on 22,
 * that is 22: every command is known to work there.
 */
function mostTested(first: VersionRequest, steps: VersionRequest[]): VersionRequest {
  const overlap = (one: string, other: string) =>
    one === other || (!isChannel(one) && !isChannel(other) && semver.intersects(one, other));
  const named = [...new Set(steps.flatMap(({ ranges }) => ranges))];
  // A project that names a release besides nightly builds on that release.
  const candidates = named.every(isChannel) ? named : named.filter((range) => !isChannel(range));
  const votes = candidates.map(
    (range) => steps.filter(({ ranges }) => ranges.some((own) => overlap(own, range))).length,
  );
  const ranges = candidates.filter((_, index) => votes[index] === Math.max(...votes)).sort(newestFirst);
  const { origin, floating } = steps.find((step) => step.ranges.includes(ranges[0] ?? '')) ?? first;
  return { ...first, ranges, origin, floating };
}
