import { PullwrightError, SKILL_LIMITS } from '../../../contract/index.js';
import { canonicalDigest, sha256 } from '../digest.js';

export interface SkillFile {
  /** Relative, with `/` and without `.` or `..`. */
  path: string;
  executable: boolean;
  content: Buffer;
}

export const MANIFEST = 'SKILL.md';
const MAX_LEVELS = 32;

/** The same for the same files, whatever their order, times and owners. */
export function contentDigest(files: SkillFile[]): string {
  const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  return canonicalDigest(
    sorted.map(({ path, executable, content }) => ({ path, executable, sha256: sha256(content) })),
  );
}

/** The names in a path that stays inside its folder; null for any other. */
export function namesOf(path: string): string[] | null {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  const unsafe = /^\/|^[a-z]:\/|[\\\p{Cc}\ufffd]/iu.test(path) || names.includes('..');
  return unsafe || names.length > MAX_LEVELS || names.some((name) => Buffer.byteLength(name) > 255) ? null : names;
}

/** Checks the entries of an archive or a tree one by one, before their contents are read. */
export class EntryCheck {
  private readonly seen = new Map<string, { path: string; isFile: boolean; listed: boolean }>();
  private entries = 0;
  private bytes = 0;

  /** `remedy` completes every refusal. */
  constructor(private readonly remedy: string) {}

  /** Gives the path in its one spelling. */
  add(written: string, isFile: boolean, size: number): string {
    this.entries++;
    this.bytes += size;
    if (this.entries > SKILL_LIMITS.entries) throw this.tooLarge(`has more than ${SKILL_LIMITS.entries} entries`);
    if (this.bytes > SKILL_LIMITS.expandedBytes) throw this.tooLarge('expands to more than 4 MiB');
    const names = namesOf(written);
    if (!names || (isFile && names.length === 0)) {
      throw this.refusal(
        `has the path ${JSON.stringify(written)}, which is absolute, leaves its folder or is not plain text`,
      );
    }
    names.forEach((_, index) => {
      const listed = index === names.length - 1;
      this.claim(names.slice(0, index + 1).join('/'), isFile && listed, listed);
    });
    return names.join('/');
  }

  refusal(problem: string): PullwrightError {
    return new PullwrightError('invalid_input', `The skill ${problem}; ${this.remedy}`);
  }

  tooLarge(problem: string): PullwrightError {
    return new PullwrightError('too_large', `The skill ${problem}; take out what it does not need, and ${this.remedy}`);
  }

  private claim(path: string, isFile: boolean, listed: boolean): void {
    const key = path.normalize('NFC').toLowerCase();
    const earlier = this.seen.get(key);
    if (earlier && earlier.path !== path) {
      throw this.refusal(`has both ${earlier.path} and ${path}, which some systems take for one, so rename one`);
    }
    if (earlier && (earlier.isFile || isFile || (earlier.listed && listed))) throw this.refusal(`has ${path} twice`);
    this.seen.set(key, { path, isFile, listed: listed || Boolean(earlier?.listed) });
  }
}
