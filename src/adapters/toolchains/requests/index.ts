import { MANIFESTS } from '../catalog.js';
import type { RepositoryFiles, VersionRequest } from '../types.js';
import { ciRequests, WORKFLOW_FOLDERS } from './ci.js';
import { LOCK_FILES } from './lock-files.js';
import { Reader } from './reader.js';
import { VERSION_FILES } from './version-files.js';

const MAX_LOCK_FILE_BYTES = 64 * 2 ** 20;
const LOCK_HEAD_LENGTH = 2000;
const MAX_PROBLEMS = 10;

export interface Declarations {
  requests: VersionRequest[];
  /** Which of the files that were looked for are there. */
  paths: string[];
  /** A sentence for each file or version that was passed over. */
  problems: string[];
}

/** What a revision says about its tools. One that says nothing costs a single look-up, whatever its size. */
export async function readDeclarations(files: RepositoryFiles, revision: string): Promise<Declarations> {
  const known = new Set([...VERSION_FILES.keys(), ...LOCK_FILES.keys(), ...MANIFESTS, ...WORKFLOW_FOLDERS]);
  const paths = await files.existing(revision, [...known]);
  const reader = new Reader(files, revision);
  const requests: VersionRequest[] = [];
  for (const [path, parser] of VERSION_FILES) {
    if (paths.includes(path)) requests.push(...reader.requests(path, await reader.parse(path, parser)));
  }
  for (const [path, { tool, specs }] of LOCK_FILES) {
    if (!paths.includes(path) || requests.some((other) => other.tool === tool && other.kind === 'file')) continue;
    const implied = Array.isArray(specs)
      ? specs
      : await reader.parse(path, (text) => specs(text.slice(0, LOCK_HEAD_LENGTH)), MAX_LOCK_FILE_BYTES);
    requests.push(...reader.requests(path, [{ tool, specs: implied ?? ['latest'], kind: 'lock' }]));
  }
  const workflows = paths.filter((path) => WORKFLOW_FOLDERS.some((folder) => path.startsWith(folder)));
  requests.push(...(await ciRequests(reader, workflows)));
  return { requests, paths, problems: [...reader.problems].slice(0, MAX_PROBLEMS) };
}
