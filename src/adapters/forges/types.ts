import type { Finding } from '../../contract/index.js';
import type { Remote } from '../git/index.js';
import type { Comment, Discussions, Tracker, User } from '../trackers/index.js';

export interface PullRequest {
  number: number;
  url: string;
  title: string;
  body: string;
  author: User | null;
  state: 'open' | 'closed' | 'merged';
  mergedAt: number | null;
  draft: boolean;
  labels: string[];
  baseBranch: string;
  headBranch: string;
  headCommit: string;
  /** Set when the head is in another repository; `remote` is null when that was deleted. */
  fork: { remote: Remote | null; canPush: boolean } | null;
  updatedAt: number;
}

export interface PullRequestDraft {
  headBranch: string;
  baseBranch: string;
  title: string;
  body: string;
  draft: boolean;
}

export interface LineComment extends Comment {
  path: string;
  /** Null for a comment on the whole file. */
  lines: { first: number; last: number } | null;
  /** Whether the lines count in the file before or after the change. */
  side: 'old' | 'new';
  diffHunk: string;
  /** The same for a comment and the replies to it. Only the adapter can read it. */
  thread: string;
}

/** Its name holds only letters, digits, `.`, `-` and `_`. */
export interface ShownFile {
  name: string;
  content: Buffer;
}

export interface Review {
  id: number;
  url: string;
  body: string;
  marker: string | null;
  author: User | null;
  state: 'approved' | 'changes_requested' | 'commented' | 'dismissed';
  commit: string | null;
  submittedAt: number;
  /** On Gitea a reply joins the review that it answers, so go by each comment's own author and time. */
  comments: LineComment[];
}

export interface ReviewDraft {
  commit: string;
  body: string;
  /** Lines of the new file. One that the forge cannot show on its line is added to the body. */
  comments: { path: string; line: number; body: string }[];
}

export interface Check {
  name: string;
  /** `unreadable` stands for checks that the credentials may not see; its description has the remedy. */
  state: 'pending' | 'success' | 'failure' | 'cancelled' | 'skipped' | 'unreadable';
  description: string;
  url: string | null;
  /** For `checkLog`; null when the forge does not keep the log. */
  logReference: string | null;
}

export type MergeOutcome =
  | { status: 'merged' | 'queued' | 'closed' | 'head_moved' }
  /** Ask again later. The reason is a sentence, and may be the forge's own. */
  | { status: 'waiting'; reason: string };

export interface PlannedPush {
  headBranch: string;
  baseBranch: string;
  signed: boolean;
  authorEmail: string;
}

export interface OAuthClient {
  clientId: string;
  clientSecret: string;
  redirectUri: string;
}

/** The caller makes and checks `state`, and the PKCE pair (S256). */
export interface SignIn {
  authorizeUrl(request: { state: string; codeChallenge: string }): string;
  /** Who signed in. Only `id` is lasting: a login can pass to someone else. Throws `unauthenticated` for a bad code. */
  identify(answer: {
    code: string;
    codeVerifier: string;
  }): Promise<{ id: number; login: string; name: string | null; avatarUrl: string | null }>;
}

export interface PullRequests extends Discussions<number> {
  get(number: number): Promise<PullRequest | null>;
  /** Opens one for the branch, or brings the open one's title, body and draft state up to date. A closed one stays so. */
  ensure(draft: PullRequestDraft): Promise<PullRequest>;
  /** Without merging. Only `doctor --live` closes one; where this is absent, deleting the branch has to. */
  close?(number: number): Promise<void>;
  /** Cheap to poll; a push, comment or review moves `updatedAt`. Only `get` is sure of `fork.canPush`. */
  listOpen(): Promise<PullRequest[]>;
  /** Submitted ones, oldest first. */
  reviews(number: number): Promise<Review[]>;
  /** Posts a review that neither approves nor blocks, unless ours with this hidden marker is there. */
  ensureReview(number: number, marker: string, review: ReviewDraft): Promise<{ id: number }>;
  /** Replies in the thread of a line comment, unless our reply with this hidden marker is there or the thread is gone. */
  ensureReply(number: number, thread: string, marker: string, body: string): Promise<void>;
  /**
   * Posts a comment that shows files, kept where only those who can read the repository see them, and outside the
   * change. `render` gets the address of each that the forge took, by name.
   */
  showFiles(
    number: number,
    marker: string,
    files: ShownFile[],
    render: (addresses: Map<string, string>) => string,
  ): Promise<void>;
  /** Its change as a unified diff; null when that is over the limit or gone. */
  diff(number: number, maxBytes: number): Promise<string | null>;
  /** The latest of each status and check run, our own status among them. */
  checks(commit: string): Promise<Check[]>;
  /** The end of its log, as the job printed it; null when there is none. */
  checkLog(check: Check, maxBytes: number): Promise<string | null>;
  /** A hint, to be confirmed by merging: forges work it out late, and Gitea says `conflicting` while it does. */
  mergeability(number: number): Promise<'clean' | 'conflicting' | 'unknown'>;
  /** Merges that very head or nothing. Never passes over required reviews or checks; joins a merge queue. */
  merge(number: number, options: { commit: string; method: 'merge' | 'squash' | 'rebase' }): Promise<MergeOutcome>;
  /** The rules that would stop such a push, or its merge; a `warning` where that depends or cannot be read. */
  brokenRules(push: PlannedPush): Promise<Finding[]>;
  /** A reviewer who cannot be asked, such as the author, is no error. */
  requestReview(number: number, login: string): Promise<void>;
  setCommitStatus(
    commit: string,
    status: { context: string; state: 'pending' | 'success' | 'failure'; description: string; url?: string },
  ): Promise<void>;
}

/** One repository on a forge. Failures are thrown with a `forge_*` code. */
export interface ForgeRepository {
  readonly remote: Remote;
  /** What a sandbox must reach to read from this forge. */
  readonly hosts: string[];
  /** The forge's own tracker, if it has one. A repository may be set to another: ask `Repos.tracker`. */
  readonly issues: Tracker | null;
  /** Null for a local repository, where the result is a branch. */
  readonly pullRequests: PullRequests | null;
  branchExists(branch: string): Promise<boolean>;
  /** A token that can only read this repository, where the forge can mint one. */
  readOnlyToken(): Promise<string | null>;
  /** Whether the credentials may do all that we need. */
  diagnose(): Promise<Finding[]>;
}

export interface RepositoryAddress {
  forge: string;
  /** Its path on the forge, such as `owner/name`, or the absolute path of a folder. */
  name: string;
}

/** A webhook only ever means "look at this now". */
export interface WebhookHint {
  repository: RepositoryAddress;
  /** Null for an event about the repository, such as a push or a check. */
  about: { issueKey: string } | { pullNumber: number } | null;
}

export interface Forges {
  /** Works out what a URL, `owner/name` or folder is, and checks that it can be reached. */
  locate(source: string, forge?: string): Promise<RepositoryAddress>;
  /** What a source could mean, without asking any forge. Throws `invalid_input` for one that holds credentials. */
  addresses(source: string): RepositoryAddress[];
  /** Makes no request. Throws `invalid_config` when that forge has no credentials. */
  open(address: RepositoryAddress): ForgeRepository;
  /** Needs only the forge's address, not its token. */
  signIn(forge: string, client: OAuthClient): SignIn;
  /** Throws `unauthenticated` unless it was made with the secret. Null for one that says nothing of a repository. */
  readWebhook(secret: string, headers: Headers, body: Buffer): WebhookHint | null;
  /** Whether each configured forge accepts its credentials. */
  diagnose(): Promise<Finding[]>;
}
