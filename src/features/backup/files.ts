import { existsSync, lstatSync, readdirSync, statSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { OWNER_TOKEN_FILE } from '../../contract/index.js';
import { DATABASE_FILE, MACHINE_ID_FILE, UPGRADE_COPY_FILE } from '../../platform/database/index.js';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** The names that we give in each folder. The data directory may be a home, whose `git` is mostly someone else's. */
const OURS_INSIDE: Record<string, RegExp> = {
  git: /^[\da-f]{24}$/,
  caches: /^[\da-f]{32}(\.tar|-setups)$/,
  homes: UUID,
  sandboxes: /^pullwright-(bubblewrap|docker)-/,
};
const SAMPLE_FILES = ['.git', 'bill.js', 'bill.test.js'];
/** The database goes late, so that a reset that was interrupted can be repeated. */
const OUR_FILES = [
  ...[OWNER_TOKEN_FILE, 'service-url', MACHINE_ID_FILE],
  ...['', '-wal', '-shm'].map((suffix) => DATABASE_FILE + suffix),
  UPGRADE_COPY_FILE,
  'root.key',
];

const namesIn = (folder: string) =>
  statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];

/** Removes the data directory, or what we made in it. Gives the names that are left there. */
export async function removeOurFiles(dataDir: string, agentIds: string[]): Promise<string[]> {
  await removeIfEmpty(join(dataDir, 'sandboxes', 'extensions'));
  for (const [name, isOurs] of Object.entries(OURS_INSIDE)) {
    const folder = join(dataDir, name);
    for (const entry of namesIn(folder)) if (isOurs.test(entry)) await remove(join(folder, entry));
    await removeIfEmpty(folder);
  }
  // ProPR keeps its own logins in the same folder.
  const logins = join(dataDir, 'agent-credentials');
  for (const entry of namesIn(logins)) if (agentIds.includes(entry)) await remove(join(logins, entry));
  await removeIfEmpty(logins);
  const sample = join(dataDir, 'sample');
  if (SAMPLE_FILES.every((name) => existsSync(join(sample, name)))) await remove(sample);
  for (const name of OUR_FILES) await remove(join(dataDir, name));
  await removeIfEmpty(dataDir);
  return namesIn(dataDir);
}

/** A link is not a folder to `rmdir`, and stays. */
const removeIfEmpty = (folder: string) => rmdir(folder).catch(() => {});

/** Agents leave folders that are read-only, or deeper than Node can reach. No link is followed. */
async function remove(path: string): Promise<void> {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return;
  if (entry.isDirectory()) await execa('chmod', ['-R', 'u+rwX', '--', path], { reject: false });
  await execa('rm', ['-rf', '--one-file-system', '--', path]);
}
