import { tolerate } from '../rest/failures.js';
import type { Project } from './project.js';
import type { WireDiff } from './wire.js';

/** The change as it was after one push. */
export interface Version {
  id: number;
  head_commit_sha: string;
  base_commit_sha: string;
  start_commit_sha: string;
  created_at: string;
}

/** Newest first. */
export const versionsOf = (project: Project, iid: number) =>
  project.list<Version>('/merge_requests/{iid}/versions', { iid });

/** GitLab wants both numbers for a line that did not change. Null for one that the diff does not show. */
function numbersOf(diff: string, line: number): { new_line: number; old_line?: number } | null {
  let [oldLine, newLine] = [0, 0];
  for (const text of diff.split('\n')) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [oldLine, newLine] = [Number(hunk[1]), Number(hunk[2])];
    else if (text[0] === '-') oldLine++;
    else if (text[0] === '+' && newLine++ === line) return { new_line: line };
    else if (text[0] === ' ' && newLine++ === line) return { new_line: line, old_line: oldLine };
    else if (text[0] === ' ') oldLine++;
  }
  return null;
}

/** Gives the `position` of a comment on a line of that commit's change, or null where there can be none. */
export async function positionsAt(project: Project, iid: number, commit: string) {
  const version = (await versionsOf(project, iid)).find(({ head_commit_sha }) => head_commit_sha === commit);
  const path = '/merge_requests/{iid}/versions/{version}';
  const change = version && (await project.get<{ diffs: WireDiff[] }>(path, { iid, version: version.id }));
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
