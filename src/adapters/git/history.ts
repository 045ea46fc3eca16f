import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { PullwrightError } from '../../contract/index.js';
import type { AddedLine } from '../../platform/secrets/index.js';
import { objectId } from './names.js';
import { parseAddedLines } from './patch.js';
import { gitFailed, type Runner } from './runner.js';
import type { FileChange, History } from './types.js';

/** Room for the line that `cat-file --batch` prints before an object, which may quote a path. */
const HEADER_BYTES = 8192;
const PATCH = ['diff-tree', '-r', '-p', '-M', '--no-ext-diff', '--no-textconv'];

export class GitHistory implements History {
  /** Several steps in turn ask about the same change. */
  private lastChanges: { key: string; fields: string[] } | undefined;

  constructor(protected readonly git: Runner) {}

  async readFile(revision: string, path: string, maxBytes: number): Promise<Buffer | null> {
    const name = fileName(revision, path);
    if (!name) return null;
    const output = await this.git.limited(['cat-file', '--batch', '--follow-symlinks'], maxBytes + HEADER_BYTES, {
      input: `${name}\n`,
    });
    if (output && !/^[0-9a-f]{40} blob /.test(output.toString('latin1', 0, 46))) return null;
    const content = output?.subarray(output.indexOf('\n') + 1, -1);
    if (content && content.length <= maxBytes) return content;
    throw tooLarge(path, maxBytes);
  }

  async listFiles(revision: string, paths: string[] = []): ReturnType<History['listFiles']> {
    const records = await this.git.records([
      '--literal-pathspecs',
      'ls-tree',
      '-r',
      '-l',
      '-z',
      objectId(revision),
      '--',
      ...paths,
    ]);
    return records.flatMap((record) => {
      const [, mode = '', blob, size, path] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(record) ?? [];
      return blob && path ? [{ path, mode, blob, size: Number(size) }] : [];
    });
  }

  listPaths(revision: string): Promise<string[]> {
    return this.git.records(['ls-tree', '-r', '-z', '--name-only', objectId(revision)]);
  }

  async existing(revision: string, paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const args = ['--literal-pathspecs', 'ls-tree', '-z', '--name-only', objectId(revision), '--', ...paths];
    return this.git.records(args);
  }

  async readBlobs(blobs: string[]): ReturnType<History['readBlobs']> {
    const input = blobs.map((blob) => `${objectId(blob)}\n`).join('');
    const output = await this.git.bytes(['cat-file', '--batch', '--buffer'], { input });
    const contents = new Map<string, Buffer>();
    let position = 0;
    for (const blob of blobs) {
      const start = output.indexOf('\n', position) + 1;
      const size = / blob (\d+)\n$/.exec(output.toString('latin1', position, start))?.[1];
      if (!size) throw new PullwrightError('git_failed', `The file ${blob} is no longer in the mirror; try again.`);
      contents.set(blob, output.subarray(start, start + Number(size)));
      position = start + Number(size) + 1;
    }
    return contents;
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    const key = `${from} ${to}`;
    const args = ['diff-tree', '-r', '-z', '--name-status', objectId(from), objectId(to)];
    const fields = this.lastChanges?.key === key ? this.lastChanges.fields : await this.git.records(args);
    this.lastChanges = { key, fields };
    const statuses: Record<string, FileChange['status']> = { A: 'added', D: 'deleted' };
    return pairs(fields).map(([letter, path]) => ({ path, status: statuses[letter] ?? 'modified' }));
  }

  async *addedLines(from: string[], to: string): AsyncGenerator<AddedLine> {
    const [first = EMPTY_TREE, ...others] = from;
    const since = (revision: string) =>
      parseAddedLines(this.git.chunks([...PATCH, '--text', '-U0', objectId(revision), objectId(to)]));
    const keyOf = ({ path, line }: AddedLine) => `${line}:${path}`;
    const newToOthers: Set<string>[] = [];
    for (const other of others) {
      const keys = new Set<string>();
      for await (const added of since(other)) keys.add(keyOf(added));
      newToOthers.push(keys);
    }
    for await (const added of since(first)) {
      if (newToOthers.every((keys) => keys.has(keyOf(added)))) yield added;
    }
  }

  async findTexts(revisions: string[], texts: string[]): Promise<Set<string>> {
    const args = ['grep', '--text', '-F', '-h', '-o', '-f', '-', ...revisions.map(objectId), '--'];
    const outcome = await this.git.attempt(args, { input: texts.join('\n') });
    if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(args, outcome);
    // Of texts that overlap, git prints only one.
    const printed = [...new Set(outcome.stdout.toString().split('\n'))].join('\n');
    return new Set(texts.filter((text) => printed.includes(text)));
  }

  async filesHolding(revision: string, text: string, folder: string): Promise<string[]> {
    const args = ['--literal-pathspecs', 'grep', '-I', '-F', '-l', '-z', '-e', text, objectId(revision), '--', folder];
    const outcome = await this.git.attempt(args);
    if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(args, outcome);
    const names = outcome.stdout.toString().split('\0').filter(Boolean);
    return names.map((name) => name.slice(name.indexOf(':') + 1));
  }

  diff(from: string, to: string): Readable {
    return this.git.stream([...PATCH, objectId(from), objectId(to)]);
  }

  async mergeBase(one: string, other: string): Promise<string | null> {
    return (await mergeBases(this.git, one, other))[0] ?? null;
  }

  isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return isAncestor(this.git, ancestor, commit);
  }

  async lastMerged(from: string, to: string): Promise<string | null> {
    const range = `${objectId(from)}..${objectId(to)}`;
    const merge = await this.git.text(['rev-list', '--first-parent', '--merges', '--parents', '-1', range]);
    return merge.split(' ')[2] ?? null;
  }

  async log(...[commit, limit, only]: Parameters<History['log']>): ReturnType<History['log']> {
    const format = '--format=%H%n%P%n%ae%n%B';
    const range = [
      ...(only?.firstParents ? ['--first-parent'] : []),
      objectId(commit),
      ...(only?.notIn ? [`^${objectId(only.notIn)}`] : []),
    ];
    const records = await this.git.records(['log', '-z', format, `--max-count=${limit}`, ...range, '--']);
    return records.map((record) => {
      const [id = '', parents = '', authorEmail = '', ...lines] = record.split('\n');
      return { commit: id, parents: parents.split(' ').filter(Boolean), authorEmail, message: lines.join('\n').trim() };
    });
  }

  async treeOf(commit: string): Promise<string> {
    return this.git.text(['rev-parse', '--verify', `${objectId(commit)}^{tree}`]);
  }
}

/** As `cat-file` names it. Null for a path that no tree can hold. */
export function fileName(revision: string, path: string): string | null {
  const inTree = posix.normalize(path);
  return /[\n\0]|^\.{0,2}\//.test(inTree) ? null : `${objectId(revision)}:${inTree}`;
}

export const tooLarge = (path: string, maxBytes: number) =>
  new PullwrightError('too_large', `${path} is larger than ${maxBytes} bytes; make it smaller.`);

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

export async function mergeBases(git: Runner, one: string, other: string): Promise<string[]> {
  const args = ['merge-base', '--all', objectId(one), objectId(other)];
  const outcome = await git.attempt(args);
  if (outcome.code !== 0 && outcome.code !== 1) throw gitFailed(args, outcome);
  return outcome.stdout.toString().split('\n').filter(Boolean);
}

export async function isAncestor(git: Runner, ancestor: string, commit: string): Promise<boolean> {
  if (ancestor === commit) return true;
  return (await git.attempt(['merge-base', '--is-ancestor', objectId(ancestor), objectId(commit)])).code === 0;
}

export function pairs(fields: string[]): [string, string][] {
  return fields.flatMap((field, position) => (position % 2 ? [] : [[field, fields[position + 1] ?? '']]));
}
