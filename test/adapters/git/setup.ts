import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect } from 'vitest';
import { createGit } from '../../../src/adapters/git/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { type Files, makeRepository } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';

export function service(variables = {}, dataDir = join(tempDir(), 'data')) {
  const environment = new Environment({
    PATH: process.env.PATH,
    HOME: tempDir(),
    PROPR_DATA_DIR: dataDir,
    ...variables,
  });
  return { dataDir, host: createGit({ environment, logger: pino({ level: 'silent' }) }) };
}

export async function start(mirror, taskId = 'task') {
  return mirror.checkout({ taskId, commit: await mirror.fetchBranch('main'), branch: `work/${taskId}` });
}

export async function setup(files?: Files, variables = {}) {
  const origin = makeRepository(files);
  const { host, dataDir } = service(variables);
  const mirror = host.mirror('repo', { url: origin });
  return { origin, host, dataDir, mirror, workspace: await start(mirror) };
}

export async function commitAll(workspace, parents = [workspace.base]) {
  const { tree } = await workspace.snapshot();
  return workspace.commit({ tree, parents, message: 'Work' });
}

/** What a snapshot changes, as "status path". */
export async function changed(workspace) {
  const { tree } = await workspace.snapshot();
  return (await workspace.changes(workspace.base, tree)).map(({ status, path }) => `${status} ${path}`);
}

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export const failure = (code: string, words: string) => ({ code, message: expect.stringContaining(words) });

/** A folder of the only repository in a data directory. */
export function folderOf(dataDir: string, name: string) {
  return join(dataDir, 'git', readdirSync(join(dataDir, 'git'))[0], name);
}
