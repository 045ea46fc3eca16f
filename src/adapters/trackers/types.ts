import type { Repository } from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';

/** As the service gives it. It is only ever compared, and handed back. */
export type Id = number | string;

export interface User {
  id: Id;
  login: string;
  bot: boolean;
}

/** Times are epoch milliseconds. A deleted author is null, and a missing body is empty. */
export interface Issue {
  /** Such as `12` or `ENG-12`. Only the issues of a repository's own forge may have plain numbers. */
  key: string;
  url: string;
  title: string;
  body: string;
  author: User | null;
  open: boolean;
  labels: string[];
  assignees: User[];
  /** Where a forge numbers issues and pull requests together, and this turns out to be the latter. */
  pullNumber: number | null;
  /** Links to files that are attached beside the text, for `Tracker.attachment`. */
  uploads: string[];
  updatedAt: number;
}

export interface Comment {
  id: Id;
  url: string;
  body: string;
  /** The hidden marker that it starts with: some Pullwright posted it, or someone copied that. Check the author too. */
  marker: string | null;
  uploads: string[];
  author: User | null;
  createdAt: number;
  updatedAt: number;
}

export interface LabelEvent {
  /** Stable, and different for each application of a label. */
  id: string;
  label: string;
  added: boolean;
  actor: User | null;
  at: number;
}

/** One time that an issue was assigned to someone. */
export interface AssignEvent {
  id: string;
  assignee: User | null;
  actor: User | null;
  at: number;
}

export interface Attachment {
  /** As it was uploaded, where the service tells. */
  name: string | null;
  /** As the forge says, without parameters. */
  contentType: string;
  data: Buffer;
}

/** The conversation on issues, or on pull requests, and who takes part in it. Failures have a `forge_*` code. */
export interface Discussions<Key> {
  /** The longest body that it takes. */
  readonly maxBodyLength: number;
  /** How long to leave between two edits that only show progress, in all repositories together. */
  readonly editIntervalMs: number;
  /** Who we post as. */
  self(): Promise<User>;
  /** Throws `forge_unauthorized`, with the remedy, where the service will not tell. */
  canWrite(user: User): Promise<boolean>;
  /** Oldest first. */
  labelEvents(key: Key): Promise<LabelEvent[]>;
  /** Oldest first. */
  comments(key: Key): Promise<Comment[]>;
  /** Edits our comment that carries this hidden marker, or posts one. `knownId` saves the search. */
  ensureComment(key: Key, marker: string, body: string, knownId?: Id): Promise<{ id: Id }>;
  /** `onLine` is for a comment on a line of a diff. Reacting twice is no error. */
  react(
    key: Key,
    comment: { id: Id; onLine?: boolean },
    reaction: 'eyes' | '+1' | 'rocket' | 'confused',
  ): Promise<void>;
  /** The links in a text that are uploads to this service. */
  attachmentLinks(text: string): string[];
  /** A file linked from that conversation. Null when it is gone or on another host. Throws `too_large`. */
  attachment(key: Key, link: string, maxBytes: number): Promise<Attachment | null>;
}

/** Who we are, and who may give us work. */
export type Members = Pick<Discussions<unknown>, 'self' | 'canWrite'>;

/** The issues of one repository. Label names match in any letter case. */
export interface Tracker extends Discussions<string> {
  /** Where some changes have no recorded author: a sentence that tells the user when, and what to do. */
  readonly historyGap?: string;
  /** Throws unless the credentials are accepted. */
  verify(): Promise<void>;
  /** Every open issue with this label. */
  labelledIssues(label: string): Promise<Issue[]>;
  /** At least every issue that was changed or commented on since then, open or closed. Cheap while `since` stays. */
  changedIssues(since: number): Promise<Issue[]>;
  /** Oldest first. */
  assignEvents(key: string): Promise<AssignEvent[]>;
  /** Null when it is gone for certain; any other failure throws. */
  issue(key: string): Promise<Issue | null>;
  /**
   * Whether the title or body may have been changed at or after that time by someone without write access. A doubt is
   * a yes; our own labels and comments never are. Ask once, when a label is first seen and before writing to the issue,
   * and keep both the verdict and the text: in a private Gitea repository, a writer's later action hides an edit.
   */
  editedByOutsiderSince(issue: Issue, since: number): Promise<boolean>;
  /** Our issue with this hidden marker, left as it is, or a new one. The search goes back to `firstTriedAt`. */
  ensureIssue(
    marker: string,
    draft: { title: string; body: string; labels: string[] },
    firstTriedAt: number,
  ): Promise<Issue>;
  /** Only `doctor --live` closes one; where this is absent, it asks the user to. */
  closeIssue?(key: string): Promise<void>;
  ensureLabel(name: string, style: { color: string; description: string }): Promise<void>;
  /** Creates added labels where they are missing. Removing an absent one is no error. */
  changeLabels(key: string, change: { add: string[]; remove: string[] }): Promise<void>;
  /** Lists a pull request beside the issue, once. A forge does that by itself for its own issues. */
  ensureLink?(key: string, link: { url: string; title: string }): Promise<void>;
}

export type TrackerAddress = NonNullable<Repository['tracker']>;

export interface TrackerContext {
  environment: Environment;
  logger: Logger;
}

/** Which issue to read again. Nothing else in a delivery is believed. */
export interface TrackerHint {
  issueKey: string;
  concerns(address: TrackerAddress): boolean;
}

export interface TrackerWebhooks {
  /** Only then are deliveries known to come, so that polls can be further apart. */
  hasOwnSecret: boolean;
  recognises(headers: Headers): boolean;
  /** Null for a delivery about no issue. Throws `unauthenticated` for a bad signature, `not_found` with no secret. */
  read(headers: Headers, body: Buffer, sharedSecret: string | undefined): Promise<TrackerHint | null>;
}

/** One kind of tracker that is no forge. Making it sends nothing. */
export interface TrackerAdapter {
  open(address: TrackerAddress): Tracker;
  /** Throws unless the project and the people exist. */
  resolve(address: TrackerAddress): Promise<TrackerAddress>;
  webhooks?: TrackerWebhooks;
}
