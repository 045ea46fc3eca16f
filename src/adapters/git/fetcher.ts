import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PullwrightError } from '../../contract/index.js';
import { writeRef } from './files.js';
import type { Layout } from './layout.js';
import { branchRef, digest } from './names.js';
import type { Runner } from './runner.js';
import { contact, localPath, remoteFailure, withRetries } from './transport.js';
import type { Remote } from './types.js';

export const FETCHED_REFS = 'refs/fetched';

/** Fills one object store. Git fetches by commit and updates no ref, so it takes no lock. */
export class Fetcher {
  private readonly waiting = new Map<string, Promise<string | null>>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly git: Runner,
    private readonly layout: Layout,
  ) {}

  /** Callers share a fetch only until it starts, so nobody gets an answer older than their call, or than `seenHead`. */
  async branch(remote: Remote, branch: string, seenHead?: string): Promise<string | null> {
    const ref = branchRef(branch);
    const key = digest(`${remote.url} ${ref}`);
    const request = `${key} ${seenHead}`;
    const waiting = this.waiting.get(request);
    if (waiting) return waiting;
    const turn = this.last.then(() => {
      this.waiting.delete(request);
      return withRetries(() => this.update(remote, ref, key, seenHead));
    });
    this.waiting.set(request, turn);
    this.last = turn.catch(() => {});
    return turn;
  }

  /** The remote's HEAD, branches and tags, as `ls-remote` prints them. */
  list(remote: Remote): Promise<string> {
    const args = ['ls-remote', '--symref', '--', remote.url, 'HEAD', 'refs/heads/*', 'refs/tags/*'];
    return withRetries(() => this.ask(remote, args));
  }

  async branches(remote: Remote): Promise<string[]> {
    const listing = await withRetries(() => this.ask(remote, ['ls-remote', '--heads', '--', remote.url]));
    return listing.match(/(?<=\trefs\/heads\/).+/g) ?? [];
  }

  /** Only these commits or tags and their history; nothing keeps them from being collected later. */
  async objects(remote: Remote, ids: string[]): Promise<void> {
    const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-gc'];
    await this.ask(remote, ['fetch', ...options, '--stdin', '--', remote.url], ids.map((id) => `${id}\n`).join(''));
  }

  private async headOf(remote: Remote, ref: string): Promise<string | undefined> {
    const listing = await this.ask(remote, ['ls-remote', '--heads', '--', remote.url, ref]);
    return listing
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t')[0];
  }

  private async update(remote: Remote, ref: string, key: string, seenHead?: string): Promise<string | null> {
    const head = seenHead ?? (await this.headOf(remote, ref));
    const ours = `${FETCHED_REFS}/${key}`;
    if (!head) {
      await rm(join(this.git.gitDir, ours), { force: true });
      return null;
    }
    const known = await readFile(join(this.git.gitDir, ours), 'utf8').catch(() => '');
    if (known.trim() === head) return head;
    await this.objects(remote, [head]);
    writeRef(this.git.gitDir, ours, head);
    return head;
  }

  private async ask(remote: Remote, args: string[], input?: string): Promise<string> {
    this.layout.ensure();
    const outcome = await contact(this.git, this.layout.localConfig, remote, args, input);
    // Git only warns of this, and exits with 0.
    if (/shallow roots are not allowed/.test(outcome.stderr)) {
      const place = localPath(remote) ?? remote.url;
      throw new PullwrightError('invalid_input', `${place} is a shallow clone; run "git fetch --unshallow" in it.`);
    }
    if (outcome.code !== 0) throw remoteFailure(remote, outcome);
    return outcome.stdout.toString();
  }
}
