import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export interface Account {
  id: number;
  login: string;
  type: 'User' | 'Bot';
}

/** What a token stands for. A classic token has `scopes`; an App's has `permissions`, and expires. */
export interface Grant {
  user: Account;
  scopes?: string[];
  /** What a fine-grained token may read. */
  fineGrained?: Record<string, string>;
  permissions?: Record<string, string>;
  repositories?: string[];
  expiresAt?: number;
}

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: unknown[],
  ) {
    super(message);
  }
}

export function fail(status: number, message: string): never {
  throw new HttpError(status, message);
}

export function invalid(error: object): never {
  throw new HttpError(422, 'Validation Failed', [error]);
}

export const notFound = () => fail(404, 'Not Found');
export const now = () => new Date().toISOString().replace(/\.\d+/, '');
export const same = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

export function checkLength(field: string, text: string | undefined, max = 65_536) {
  if (text && [...text].length > max)
    invalid({ code: 'custom', field, message: `${field} is too long (maximum is ${max} characters)` });
}

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Maintainer',
  GIT_AUTHOR_EMAIL: 'maintainer@example.com',
  GIT_COMMITTER_NAME: 'Maintainer',
  GIT_COMMITTER_EMAIL: 'maintainer@example.com',
};

/** One repository. Tests may read and set any field. */
export class Repo {
  private lastId = 1000;
  labels = [];
  issues = [];
  comments = [];
  reviews = [];
  lineComments = [];
  statuses = [];
  checkRuns = [];
  /** Each has a check suite of its own, whose check runs are its jobs. */
  workflowRuns = [];
  /** `current_user_can_bypass`, by the ruleset's id. */
  bypass = {};
  /** By branch, as `/rules/branches/{branch}` gives them. */
  rules = {};
  /** By branch: `{ requiredReviews, mergeQueue, signed }`. As on GitHub, an administrator's merge passes over it. */
  protection = {};
  allowsDrafts = true;
  ownerType = 'User';
  /** By login. */
  access: Record<string, string> = {};
  formerNames: string[] = [];

  constructor(
    readonly id: number,
    public fullName: string,
    readonly dir: string,
    readonly site: string,
    public defaultBranch: string,
    public isPrivate: boolean,
  ) {}

  nextId() {
    return ++this.lastId;
  }

  git(args: string[], input?: string | Buffer) {
    return execFileSync('git', args, {
      env: { ...GIT_ENV, GIT_DIR: this.dir },
      input,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  }

  tryGit(...args: string[]) {
    try {
      return this.git(args);
    } catch {
      return null;
    }
  }

  head(branch: string) {
    // Nearly every request asks, and a process is costly.
    const loose = join(this.dir, 'refs/heads', branch);
    if (statSync(loose, { throwIfNoEntry: false })?.isFile()) return readFileSync(loose, 'utf8').trim();
    return this.tryGit('show-ref', '--verify', '--hash', `refs/heads/${branch}`)?.trim() ?? null;
  }

  permission({ login }: Account) {
    return this.access[login] ?? (this.isPrivate ? 'none' : 'read');
  }

  mayRead(grant: Grant) {
    if (!grant.permissions) return this.permission(grant.user) !== 'none';
    return !this.isPrivate || this.covers(grant);
  }

  mayWrite(grant: Grant, area: string) {
    if (grant.permissions) return this.covers(grant) && grant.permissions[area] === 'write';
    return ['write', 'admin'].includes(this.permission(grant.user));
  }

  private covers({ repositories }: Grant) {
    return repositories?.includes(this.fullName.split('/')[1]) ?? true;
  }

  issue(number: number | string) {
    return this.issues.find((issue) => issue.number === Number(number)) ?? notFound();
  }

  addIssue(user: Account, { title, body = null }, pull?: object) {
    checkLength('title', title, 256);
    checkLength('body', body);
    const number = this.issues.length + 1;
    const times = { created_at: now(), updated_at: now() };
    const issue = {
      number,
      title,
      body: body || null,
      user,
      state: 'open',
      labels: [],
      events: [],
      edits: [],
      pull,
      ...times,
    };
    this.issues.push(issue);
    return issue;
  }

  record(issue, actor: Account, event: string, fields = {}) {
    issue.events.push({ id: this.nextId(), event, actor, created_at: now(), ...fields });
    issue.updated_at = now();
  }

  editIssue(issue, user: Account, { title = issue.title, body = issue.body, state = issue.state }) {
    checkLength('body', body);
    if (title !== issue.title) this.record(issue, user, 'renamed', { rename: { from: issue.title, to: title } });
    if (body !== issue.body) issue.edits.unshift({ editedAt: now(), editor: { login: user.login } });
    return Object.assign(issue, { title, body, state, updated_at: now() });
  }

  findLabel(name: string) {
    return this.labels.find((label) => same(label.name, name));
  }

  createLabel({ name, color = 'ededed', description = '' }) {
    if (this.findLabel(name)) invalid({ resource: 'Label', code: 'already_exists', field: 'name' });
    if (!/^[0-9a-f]{6}$/i.test(color)) invalid({ resource: 'Label', code: 'invalid', field: 'color' });
    checkLength('name', name, 50);
    checkLength('description', description, 100);
    this.labels.push({ id: this.nextId(), name, color, description });
    return this.labels.at(-1);
  }

  addLabels(issue, user: Account, names: string[]) {
    for (const name of names) {
      const label = this.findLabel(name) ?? this.createLabel({ name });
      if (issue.labels.includes(label)) continue;
      issue.labels.push(label);
      this.record(issue, user, 'labeled', { label });
    }
    return issue.labels;
  }

  removeLabel(issue, user: Account, name: string) {
    const label = issue.labels.find((each) => same(each.name, name)) ?? fail(404, 'Label does not exist');
    issue.labels = issue.labels.filter((each) => each !== label);
    this.record(issue, user, 'unlabeled', { label });
    return issue.labels;
  }

  addComment(issue, user: Account, body: string) {
    checkLength('body', body);
    const id = this.nextId();
    const links = {
      html_url: `${this.site}/${this.fullName}/issues/${issue.number}#issuecomment-${id}`,
      issue_url: `${this.site}/api/v3/repos/${this.fullName}/issues/${issue.number}`,
    };
    this.comments.push({
      id,
      number: issue.number,
      user,
      body,
      reacted: [],
      created_at: now(),
      updated_at: now(),
      ...links,
    });
    issue.updated_at = now();
    return this.comments.at(-1);
  }

  toJSON() {
    const html_url = `${this.site}/${this.fullName}`;
    return {
      id: this.id,
      full_name: this.fullName,
      owner: { type: this.ownerType },
      html_url,
      default_branch: this.defaultBranch,
      private: this.isPrivate,
      has_issues: true,
    };
  }

  showIssue({ events: _events, edits: _edits, pull, ...issue }) {
    const html_url = `${this.site}/${this.fullName}/${pull ? 'pull' : 'issues'}/${issue.number}`;
    return { html_url, ...issue, ...(pull && { pull_request: { html_url } }) };
  }
}
