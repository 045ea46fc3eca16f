import type { Runner } from './runner.js';

export const GITLINK = '160000';

export const nulTerminated = (records: string[]) => records.map((record) => `${record}\0`).join('');

export const removalOf = (path: string) => `0 ${'0'.repeat(40)}\t${path}`;

/** Each entry is `mode id<TAB>path`. It gets no file times, so git compares the file's content next time. */
export async function stageEntries(git: Runner, index: string, entries: string[]): Promise<void> {
  if (entries.length > 0)
    await git.bytes(['update-index', '-z', '--index-info'], { index, input: nulTerminated(entries) });
}

/** The commit of each submodule, by its path. */
export async function gitlinksOf(git: Runner, source: { index: string } | { revision: string }) {
  const records = await ('index' in source
    ? git.records(['ls-files', '--stage', '-z'], source)
    : git.records(['ls-tree', '-r', '-d', '-z', source.revision]));
  const links = new Map<string, string>();
  for (const record of records) {
    const [, commit, path] = /^160000 (?:commit )?(\w+)(?: 0)?\t(.*)$/s.exec(record) ?? [];
    if (commit && path) links.set(path, commit);
  }
  return links;
}

/** The entries that turn one set of submodules into another. */
export function gitlinkEntries(from: Map<string, string>, to: Map<string, string>): string[] {
  return [
    ...[...from.keys()].filter((path) => !to.has(path)).map(removalOf),
    ...[...to].filter(([path, id]) => from.get(path) !== id).map(([path, id]) => `${GITLINK} ${id}\t${path}`),
  ];
}
