import { closeSync, constants, fchmodSync, fstatSync, mkdirSync, openSync } from 'node:fs';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;

/** An open folder. Names are looked up in that very folder, whatever has become of the path that led to it. */
export class FolderHandle {
  private constructor(readonly fd: number) {}

  static root(): FolderHandle {
    return new FolderHandle(openSync('/', O_RDONLY | O_DIRECTORY));
  }

  /** Node has no `openat`; this path is its equal on Linux. */
  at(name = '.'): string {
    return `/proc/self/fd/${this.fd}/${name}`;
  }

  /** Follows no link. With a mode, makes the folders that are missing. */
  open(names: string[], mode?: number): FolderHandle {
    let folder = new FolderHandle(openSync(this.at(), O_RDONLY | O_DIRECTORY));
    for (const name of names) folder = folder.use((parent) => parent.child(name, mode));
    return folder;
  }

  /** Closes it afterwards. */
  use<Result>(work: (folder: FolderHandle) => Result): Result {
    try {
      return work(this);
    } finally {
      this.close();
    }
  }

  stat() {
    return fstatSync(this.fd);
  }

  close(): void {
    closeSync(this.fd);
  }

  private child(name: string, mode?: number): FolderHandle {
    const made = mode !== undefined && makeIfMissing(this.at(name));
    const fd = openSync(this.at(name), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (made) fchmodSync(fd, mode);
    return new FolderHandle(fd);
  }
}

function makeIfMissing(path: string): boolean {
  try {
    mkdirSync(path, 0o700);
    return true;
  } catch (error) {
    if (Object(error).code === 'EEXIST') return false;
    throw error;
  }
}
