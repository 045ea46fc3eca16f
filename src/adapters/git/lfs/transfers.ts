import { createReadStream, createWriteStream, existsSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { makeDirectory } from '../files.js';
import type { GitHistory } from '../history.js';
import { PushRefused, pushRefused } from '../refusals.js';
import type { Repository } from '../repository.js';
import type { Slot } from '../slot.js';
import { localPath, withRetries } from '../transport.js';
import type { Remote, Workspace } from '../types.js';
import { localStore } from './local.js';
import { changedLfsFiles, identify, type LfsObject, pointersAmong, withPointers } from './pointers.js';
import { LfsServer } from './server.js';
import { LfsRefusal, type LfsStore } from './store.js';

async function storeOf({ git, http }: Repository, remote: Remote): Promise<LfsStore> {
  const path = localPath(remote);
  return path ? localStore(git, path) : new LfsServer(http, remote);
}

const distinct = (objects: LfsObject[]) => [...new Map(objects.map((object) => [object.oid, object])).values()];

/** Gives the cached file of each object that could be had, and why the others could not. */
export async function download(repository: Repository, remote: Remote, objects: LfsObject[]) {
  const { layout } = repository;
  const fileOf = ({ oid }: LfsObject) => join(layout.lfs, oid);
  const lacking = () => distinct(objects).filter((object) => !existsSync(fileOf(object)));
  let reason = 'the repository does not have their content';
  const take: Parameters<LfsStore['download']>[1] = async (object, content) => {
    const draft = layout.newScratch();
    try {
      await pipeline(content, createWriteStream(draft));
      if ((await identify(createReadStream(draft))).oid === object.oid) renameSync(draft, fileOf(object));
      else reason = 'their content is damaged';
    } finally {
      rmSync(draft, { force: true });
    }
  };
  try {
    makeDirectory(layout.lfs);
    if (lacking().length > 0)
      await withRetries(async () => (await storeOf(repository, remote)).download(lacking(), take));
  } catch (error) {
    if (!(error instanceof LfsRefusal)) throw error;
    reason = error.message;
  }
  const had = objects.filter((object) => existsSync(fileOf(object)));
  // Tells `tidy` that they are in use.
  for (const object of had) utimesSync(fileOf(object), new Date(), new Date());
  return { files: new Map(had.map((object) => [object.oid, fileOf(object)])), reason };
}

/** Makes sure that the remote has the content of each pointer that the commit brings. */
export async function upload(
  repository: Repository,
  slot: Slot,
  history: GitHistory,
  { commit, parents, files, branch, to }: Parameters<Workspace['pushLfs']>[0] & { to: Remote },
): Promise<void> {
  const pointers = await pointersAmong(history, await changedLfsFiles(slot, history, parents, commit));
  if (pointers.length === 0) return;
  const { stored } = await withPointers(slot, history, parents, files);
  const contentOf = ({ oid }: LfsObject) => {
    const blob = stored.find((file) => file.oid === oid)?.blob;
    if (blob) return slot.git.chunks(['cat-file', 'blob', blob]);
    throw pushRefused(branch, `an LFS object is missing: ${pointers.find((file) => file.oid === oid)?.path}`);
  };
  if (await namesOtherServer(slot, commit, to)) {
    const reason = '.lfsconfig names a server other than the forge, which gets no upload from the service';
    const message = `Nothing was pushed, because ${reason}; a retry has the agent leave the Git LFS files as they were.`;
    throw new PushRefused(message, 'files', `${reason}. Leave the Git LFS files as they were.`);
  }
  try {
    await withRetries(async () => (await storeOf(repository, to)).upload(distinct(pointers), branch, contentOf));
  } catch (error) {
    if (!(error instanceof LfsRefusal)) throw error;
    const otherwise = 'turn Git LFS on for the repository, and let the token write to it';
    throw pushRefused(branch, `Git LFS: ${error.message}`, { otherwise });
  }
}

/** Clones would look for the content there, and a repository's files never choose a host for us to reach. */
async function namesOtherServer({ git }: Slot, commit: string, remote: Remote): Promise<boolean> {
  if (localPath(remote)) return false;
  const { stdout } = await git.attempt(['config', '--no-includes', '--blob', `${commit}:.lfsconfig`, 'lfs.url']);
  const url = String(stdout).trim();
  return url !== '' && !(URL.canParse(url) && new URL(url).hostname === new URL(remote.url).hostname);
}
