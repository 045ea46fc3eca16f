import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  lstatSync,
  lutimesSync,
  openSync,
  readdirSync,
  readFileSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { type Mount, PullwrightError } from '../../../contract/index.js';
import type { LoadedSkill } from './bundles.js';
import { contentDigest, type SkillFile } from './files.js';
import type { FolderHandle } from './handles.js';
import { ownedName } from './owner.js';
import { openReal, type StagingRoot } from './staging-root.js';

export const SKILLS_DIR = '/opt/propr/extensions';
const REFRESH_EVERY_MS = 60_000;
const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK } = constants;

export interface Staged {
  mount: Mount;
  /** Throws unless the mount's path still leads to the very files that were written, unchanged, and to no others. */
  verify(): void;
  remove(): Promise<void>;
}

/** By path under the run's folder, which is itself ''. */
type Identities = Map<string, string>;
const identityOf = ({ dev, ino }: Stats) => `${dev}:${ino}`;

export async function stageSkills(root: StagingRoot, skills: LoadedSkill[]): Promise<Staged> {
  const { path: rootPath, handle: parent } = await root.open();
  const name = ownedName();
  const path = join(rootPath, name);
  const lease = setInterval(() => refresh(parent.at(name)), REFRESH_EVERY_MS).unref();
  const remove = async () => {
    clearInterval(lease);
    await rm(parent.at(name), { recursive: true, force: true }).finally(() => parent.close());
  };
  try {
    const identities = parent.open([name], 0o755).use((folder) => writeSkills(folder, skills));
    const mount = { source: path, target: SKILLS_DIR, writable: false, withoutSubmounts: true };
    return { mount, verify: () => verify(path, identities, skills), remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

function refresh(path: string): void {
  try {
    lutimesSync(path, new Date(), new Date());
  } catch {
    // Someone removed it; there is no lease left to keep.
  }
}

function writeSkills(top: FolderHandle, skills: LoadedSkill[]): Identities {
  const identities: Identities = new Map([['', identityOf(top.stat())]]);
  for (const { folder, contents } of skills) {
    for (const file of contents) {
      const path = `${folder}/${file.path}`;
      const names = posix.dirname(path).split('/');
      names.forEach((_, index) => {
        const ancestor = names.slice(0, index + 1);
        if (identities.has(ancestor.join('/'))) return;
        identities.set(ancestor.join('/'), identityOf(top.open(ancestor, 0o755).use((made) => made.stat())));
      });
      identities.set(
        path,
        top.open(names).use((parent) => writeFile(parent.at(posix.basename(path)), file)),
      );
    }
  }
  return identities;
}

function writeFile(path: string, { content, executable }: SkillFile): string {
  const fd = openSync(path, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW, 0o600);
  try {
    writeFileSync(fd, content);
    fchmodSync(fd, executable ? 0o555 : 0o444);
    return identityOf(fstatSync(fd));
  } finally {
    closeSync(fd);
  }
}

function verify(path: string, identities: Identities, skills: LoadedSkill[]): void {
  try {
    const files = openReal(path).use((top) => readTree(top, '', identities));
    for (const { folder, digest } of skills) {
      const own = files.filter((file) => file.path.startsWith(`${folder}/`));
      const found = contentDigest(own.map((file) => ({ ...file, path: file.path.slice(folder.length + 1) })));
      if (found !== digest) throw new Error(`the files of ${folder} differ`);
    }
  } catch (cause) {
    const remedy = 'find out what else writes there, and start the task again';
    throw new PullwrightError('sandbox_unavailable', `The skills staged in ${path} were changed; ${remedy}.`, {
      cause,
    });
  }
}

function readTree(folder: FolderHandle, path: string, identities: Identities): SkillFile[] {
  if (identities.get(path) !== identityOf(folder.stat())) throw new Error(`${path} is another folder`);
  return readdirSync(folder.at()).flatMap((name) => {
    const inner = posix.join(path, name);
    if (lstatSync(folder.at(name)).isDirectory()) {
      return folder.open([name]).use((child) => readTree(child, inner, identities));
    }
    const fd = openSync(folder.at(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const entry = fstatSync(fd);
      const same = entry.isFile() && entry.nlink === 1 && identities.get(inner) === identityOf(entry);
      if (!same) throw new Error(`${inner} is another file`);
      return { path: inner, executable: (entry.mode & 0o100) !== 0, content: readFileSync(fd) };
    } finally {
      closeSync(fd);
    }
  });
}
