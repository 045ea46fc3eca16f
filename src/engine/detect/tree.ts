import { ZodError } from 'zod';
import { hasCode, messageOf, PullwrightError } from '../../contract/index.js';
import type { LeftOut, RepositoryFiles } from './types.js';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_FILES_READ = 500;

/** Reads each of a repository's files once, and notes those that cannot be understood. */
export class Tree {
  readonly paths: Set<string>;
  readonly unreadable: LeftOut[] = [];
  private readonly texts = new Map<string, Promise<string>>();

  constructor(private readonly files: RepositoryFiles) {
    this.paths = new Set(files.paths);
  }

  /** With Unix line ends and no byte order mark. Empty when the file is absent. */
  async text(path: string): Promise<string> {
    if (!this.paths.has(path)) return '';
    if (!this.texts.has(path)) {
      if (this.texts.size >= MAX_FILES_READ) throw new Error(`only ${MAX_FILES_READ} files are read`);
      this.texts.set(path, this.load(path));
    }
    return this.texts.get(path) ?? '';
  }

  get pathsRead(): string[] {
    return [...this.texts.keys()];
  }

  /** Null when `work` finds the file at fault, which is then named. */
  async orPassOver<Result>(path: string, work: () => Promise<Result>): Promise<Result | null> {
    try {
      return await work();
    } catch (error) {
      // A fault of git says nothing about the file.
      if (error instanceof PullwrightError) throw error;
      const cause =
        error instanceof ZodError
          ? `"${error.issues[0]?.path.join('.')}" is not as expected`
          : messageOf(error).split('\n')[0]?.slice(0, 200).replace(/[.:]$/, '');
      if (!this.unreadable.some(({ command }) => command === path)) {
        this.unreadable.push({ command: path, reason: `The file cannot be read: ${cause}.` });
      }
      return null;
    }
  }

  private async load(path: string): Promise<string> {
    const bytes = await this.files.read(path, MAX_FILE_BYTES).catch((error: unknown) => {
      throw hasCode(error, 'too_large') ? new Error('it is larger than 1 MB') : error;
    });
    if (bytes?.includes(0)) throw new Error('it is not UTF-8 text');
    return new TextDecoder().decode(bytes ?? undefined).replace(/\r+\n?/g, '\n');
  }
}
