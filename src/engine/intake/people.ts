import type { Comment, Tracker, User } from '../../adapters/forges/index.js';
import { type Environment, variable } from '../../platform/config/index.js';

export const peopleVariables = {
  GITHUB_USER_WHITELIST: variable.list(
    'When set, only these logins may start or steer work, on any forge. They still need write access.',
  ),
  GITHUB_USER_BLACKLIST: variable.list('Logins that may never start or steer work, on any forge.'),
};

const normalLogin = (login: string) => login.replace(/^@/, '').toLowerCase();

/** Who may start and steer work. */
export class People {
  private readonly allowed: string[];
  private readonly denied: string[];

  constructor(environment: Environment) {
    const values = environment.read(peopleVariables);
    this.allowed = values.GITHUB_USER_WHITELIST.map(normalLogin);
    this.denied = values.GITHUB_USER_BLACKLIST.map(normalLogin);
  }

  async mayStart(tracker: Tracker, user: User | null): Promise<boolean> {
    if (!user) return false;
    const login = normalLogin(user.login);
    if (this.denied.includes(login) || (this.allowed.length > 0 && !this.allowed.includes(login))) return false;
    return tracker.canWrite(user);
  }

  /** Our own comments are told by their marker, not their author: the token may be that of a person who also writes. */
  async steering(tracker: Tracker, comments: Comment[]): Promise<(Comment & { author: User })[]> {
    const verdicts = new Map<number, boolean>();
    const kept = [];
    for (const comment of comments) {
      const { author } = comment;
      if (!author || author.bot || comment.marker !== null) continue;
      if (!verdicts.has(author.id)) verdicts.set(author.id, await this.mayStart(tracker, author));
      if (verdicts.get(author.id)) kept.push({ ...comment, author });
    }
    return kept;
  }
}
