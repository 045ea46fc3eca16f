import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { LRUCache } from 'lru-cache';
import semver from 'semver';
import { hasCode, messageOf, PullwrightError } from '../../contract/index.js';
import { toolNamed } from './catalog.js';
import type { Shell } from './shell.js';
import { MISE, npmSource, type Source, sourcesOf } from './sources.js';
import type { Store } from './store.js';
import type { Installation } from './types.js';
import type { SourceKind } from './variables.js';
import { bestVersion, isChannel, newestFirst, satisfies, versionIn } from './versions.js';

const PROBE_TIMEOUT_MS = 30_000;
const LIST_TIMEOUT_MS = 120_000;
const INSTALL_TIMEOUT_MS = 15 * 60_000;
const COMMANDS_OF: Record<string, string[]> = {
  npm: ['npm', 'npx'],
  pnpm: ['pnpm', 'pnpx'],
  yarn: ['yarn', 'yarnpkg'],
};

/** What scripts lately printed or failed with, so that the next task does not wait for the same answer. */
export type Answers = LRUCache<string, { output: string } | { failure: string }>;

interface Parts {
  shell: Shell;
  store: Store;
  answers: Answers;
  sources: SourceKind[];
  onHost(tool: string): Promise<Installation[]>;
  signal: AbortSignal;
  onInstall(message: string): void;
}

/** Finds versions of tools for one platform: in the sandbox, on the host, in the store, and last by a download. */
export class Supply {
  /** Why downloads failed, by tool. */
  readonly failures = new Map<string, Set<string>>();

  constructor(private readonly parts: Parts) {}

  /** What the sandbox finds with no help. */
  async preinstalled(tool: string): Promise<Installation | undefined> {
    const { versionCommand, shim } = toolNamed(tool);
    const text = `printf '%s\\n' "$(${shim?.command ?? ':'})" "$(${versionCommand})"`;
    const probe = () => this.parts.shell({ text, timeoutMs: PROBE_TIMEOUT_MS });
    const [setting = '', ...printed] = (await this.remembered(text, probe).catch(unavailableAs(''))).split('\n');
    const version = versionIn(printed.join(' '));
    const [selected] = setting.split(' ');
    const env = shim && selected ? { [shim.variable]: selected } : {};
    return version ? { tool, version, path: [], mounts: [], env } : undefined;
  }

  /** A version that is in one of `ranges` and in all of `limits`. */
  async find(tool: string, ranges: string[], limits: string[]): Promise<Installation | undefined> {
    if (ranges.length === 0) return undefined;
    const inLimits = (version: string) => limits.every((limit) => isChannel(version) || satisfies(version, limit));
    const fits = (version: string) => inLimits(version) && ranges.some((range) => satisfies(version, range));
    const preinstalled = await this.preinstalled(tool);
    if (preinstalled && fits(preinstalled.version)) return preinstalled;
    const onHost = (await this.parts.onHost(tool)).filter(({ version }) => fits(version));
    for (const candidate of onHost.sort((one, other) => newestFirst(one.version, other.version))) {
      const seen = await this.seenInside(candidate);
      if (seen && fits(seen.version)) return seen;
    }
    return this.installed(tool, ranges, inLimits);
  }

  /** A folder's name proves nothing: it may be half removed, or closed to the sandbox's user. */
  private async seenInside(candidate: Installation): Promise<Installation | undefined> {
    const { tool, version, path } = candidate;
    const probe = () => this.parts.shell({ text: toolNamed(tool).versionCommand, path, timeoutMs: PROBE_TIMEOUT_MS });
    const printed = await this.remembered(`${tool} in ${path}`, probe).catch(unavailableAs(''));
    if (isChannel(version)) return printed.includes(version.replace(/-.*/, '')) ? candidate : undefined;
    const seen = versionIn(printed);
    return seen ? { ...candidate, version: seen } : undefined;
  }

  private async installed(tool: string, ranges: string[], inLimits: (version: string) => boolean) {
    const versions = (await this.parts.store.versions(tool)).filter(inLimits);
    for (const range of ranges) {
      const [version] = versions.filter((version) => satisfies(version, range)).sort(newestFirst);
      const stored = version && (await this.parts.store.get(tool, version));
      if (stored) return stored;
    }
    for (const range of ranges) {
      for (const source of sourcesOf(tool).filter(({ kind }) => this.parts.sources.includes(kind))) {
        const installed = await this.download(tool, source, range, inLimits).catch((error) => {
          if (!hasCode(error, 'toolchain_unavailable')) throw error;
          this.failures.set(tool, new Set(this.failures.get(tool)).add(`${source.name}: ${messageOf(error)}`));
        });
        if (installed) return installed;
      }
    }
    return undefined;
  }

  /** A package manager that runs on a Node of its own, while the scripts that it starts find the repository's. */
  async onOwnNode(manager: Installation, nodeRange: string): Promise<Installation | undefined> {
    // From the store, since the host's versions are mounted only when they are on the PATH.
    const node = await this.installed('node', [nodeRange], () => true);
    if (!node) return undefined;
    const name = { tool: `${manager.tool}@${manager.version}+node`, version: node.version };
    const wrappers = await this.parts.store.add(name, this.parts.signal, async ({ source, target }) => {
      const script = `#!/bin/sh\nexec "${node.path[0]}/node" "${manager.path[0]}/\${0##*/}" "$@"\n`;
      for (const command of COMMANDS_OF[manager.tool] ?? []) {
        await writeFile(join(source, command), script);
        await chmod(join(source, command), 0o755);
      }
      return { path: [target], env: {} };
    });
    return { ...manager, path: wrappers.path, mounts: [...manager.mounts, ...node.mounts, ...wrappers.mounts] };
  }

  private async download(tool: string, source: Source, range: string, inLimits: (version: string) => boolean) {
    if (isChannel(range)) return source.kind === 'conda-forge' ? undefined : this.install(tool, source, range, range);
    const listed = await this.remembered(source.list, async () =>
      this.parts.shell({ ...(await this.needsOf(source)), text: source.list, timeoutMs: LIST_TIMEOUT_MS }),
    );
    const releases = new Map((listed.match(/[\w.+-]+/g) ?? []).map((release) => [source.versionOf(release), release]));
    if (releases.size === 0) throw new PullwrightError('toolchain_unavailable', 'it could not be reached');
    const fitting = [...releases.keys()].flatMap((version) =>
      version && satisfies(version, range) && inLimits(version) ? version : [],
    );
    const version = bestVersion(tool, fitting, range);
    return version ? this.install(tool, source, version, releases.get(version) ?? version) : undefined;
  }

  private async install(tool: string, source: Source, version: string, release: string): Promise<Installation> {
    const { shell, store, signal, onInstall } = this.parts;
    const { mounts, path, downloads } = await this.needsOf(source);
    const fill: Parameters<Store['add']>[2] = async (folder) => {
      const script = { text: source.install, args: [release, folder.target], mounts: [...mounts, folder], path };
      const output = await this.unlessFailed(`${source.install} ${release}`, () =>
        shell({ ...script, downloads, timeoutMs: INSTALL_TIMEOUT_MS }),
      );
      const printed = (name: string) =>
        output.split('\n').flatMap((line) => (line.startsWith(`${name}=`) ? line.slice(name.length + 1) : []));
      const folders = printed('path').filter((entry) => entry.startsWith(folder.target));
      if (folders.length === 0) throw new PullwrightError('toolchain_unavailable', 'it installed no program');
      const [nodeRange] = printed('node').filter((range) => range && semver.validRange(range));
      const [javaHome] = printed('java');
      return { path: folders, env: javaHome ? { JAVA_HOME: javaHome } : ({} as Installation['env']), nodeRange };
    };
    // Also when another sandbox does the work, since this one then waits as long.
    onInstall(`Installing ${tool} ${version} from ${source.name}`);
    return store.add({ tool, version }, signal, fill);
  }

  private async needsOf({ kind }: Source) {
    if (kind === 'npm') return { mounts: [], path: [], downloads: true };
    const { mounts, path } =
      (await this.parts.store.get('mise', MISE.version)) ??
      (await this.install('mise', npmSource(MISE.name), MISE.version, MISE.version));
    return { mounts, path, downloads: true };
  }

  private async remembered(key: string, run: () => Promise<string>): Promise<string> {
    const known = this.parts.answers.get(key);
    if (known && 'output' in known) return known.output;
    const output = await this.unlessFailed(key, run);
    this.parts.answers.set(key, { output });
    return output;
  }

  private async unlessFailed(key: string, run: () => Promise<string>): Promise<string> {
    const known = this.parts.answers.get(key);
    if (known && 'failure' in known) throw new PullwrightError('toolchain_unavailable', known.failure);
    return run().catch((error) => {
      if (hasCode(error, 'toolchain_unavailable')) this.parts.answers.set(key, { failure: messageOf(error) });
      throw error;
    });
  }
}

function unavailableAs<Value>(value: Value) {
  return (error: unknown) => {
    if (hasCode(error, 'toolchain_unavailable')) return value;
    throw error;
  };
}
