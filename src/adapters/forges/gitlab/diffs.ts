import { tolerate } from '../rest/failures.js';
import type { Project } from './project.js';
import type { WireDiff, WirePosition } from './wire.js';

/** The change as it was after one push. */
export interface Version {
  id: number;
  head_commit_sha: string;
  base_commit_sha: string;
  start_commit_sha: string;
  created_at: string;
}

const VERSION = '/merge_requests/{iid}/versions/{version}';

/** Newest first. */
export const versionsOf = (project: Project, iid: number) =>
  project.list<Version>('/merge_requests/{iid}/versions', { iid });

/** Each line of the hunks, with its numbers before and after the change, and its hunk's lines up to it. */
function* linesOf(diff: string) {
  let [oldLine, newLine, start] = [0, 0, 0];
  const texts = diff.split('\n');
  for (const [index, text] of texts.entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [oldLine, newLine, start] = [Number(header[1]), Number(header[2]), index];
    if (!/^[-+ ]/.test(text)) continue;
    const from = start;
    yield {
      old_line: text[0] === '+' ? undefined : oldLine++,
      new_line: text[0] === '-' ? undefined : newLine++,
      hunk: () => texts.slice(from, index + 1).join('\n'),
    };
  }
}

/** Undefined for a line that the diff does not show. */
function lineOf(diff: string, side: 'old_line' | 'new_line', number: number) {
  for (const line of linesOf(diff)) if (line[side] === number) return line;
  return undefined;
}

/** GitLab wants both numbers for a line that did not change. */
function numbersOf(diff: string, number: number) {
  const line = lineOf(diff, 'new_line', number);
  return line && { new_line: number, old_line: line.old_line };
}

/** Gives the hunk that ends in a comment's line; empty where GitLab does not show it. Each version is read once. */
export function hunksOf(project: Project, iid: number, versions: Version[]) {
  const changes = new Map<number, WireDiff[]>();
  return async (position: WirePosition): Promise<string> => {
    const side = position.new_line ? 'new_line' : 'old_line';
    const number = position[side];
    const version = versions.find(
      (each) => each.head_commit_sha === position.head_sha && each.base_commit_sha === position.base_sha,
    )?.id;
    if (!version || !number) return '';
    if (!changes.has(version)) {
      const change = await project.find<{ diffs?: WireDiff[] }>(VERSION, { iid, version });
      changes.set(version, change?.diffs ?? []);
    }
    const file = changes.get(version)?.find(({ new_path }) => new_path === position.new_path);
    return lineOf(file?.diff ?? '', side, number)?.hunk() ?? '';
  };
}

/** Gives the `position` of a comment on a line of that commit's change, or null where there can be none. */
export async function positionsAt(project: Project, iid: number, commit: string) {
  const version = (await versionsOf(project, iid)).find(({ head_commit_sha }) => head_commit_sha === commit);
  const change = version && (await project.get<{ diffs: WireDiff[] }>(VERSION, { iid, version: version.id }));
  return (file: string, line: number) => {
    const found = change?.diffs.find(({ new_path }) => new_path === file);
    const numbers = found && numbersOf(found.diff, line);
    if (!version || !found || !numbers) return null;
    const commits = { base_sha: version.base_commit_sha, start_sha: version.start_commit_sha, head_sha: commit };
    return { position_type: 'text', ...commits, old_path: found.old_path, new_path: file, ...numbers };
  };
}

export async function unifiedDiff(project: Project, iid: number, maxBytes: number): Promise<string | null> {
  const files = await project.list<WireDiff>('/merge_requests/{iid}/diffs', { iid }).catch(tolerate(404));
  if (!files || files.some((file) => file.too_large || file.collapsed)) return null;
  const text = files
    .map(({ old_path, new_path, new_file, deleted_file, diff }) => {
      const [before, after] = [new_file ? '/dev/null' : `a/${old_path}`, deleted_file ? '/dev/null' : `b/${new_path}`];
      return `diff --git a/${old_path} b/${new_path}\n--- ${before}\n+++ ${after}\n${diff.replace(/[^\n]$/, '$&\n')}`;
    })
    .join('');
  return Buffer.byteLength(text) > maxBytes ? null : text;
}
