import type { Comment, Id, Members, User } from '../../adapters/trackers/index.js';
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

  async mayStart(members: Members, user: User | null): Promise<boolean> {
    if (!user) return false;
    const login = normalLogin(user.login);
    if (this.denied.includes(login) || (this.allowed.length > 0 && !this.allowed.includes(login))) return false;
    return members.canWrite(user);
  }

  /** Our own comments are told by their marker, not their author: the token may be that of a person who also writes. */
  async steering(members: Members, comments: Comment[]): Promise<(Comment & { author: User })[]> {
    const verdicts = new Map<Id, boolean>();
    const kept = [];
    for (const comment of comments) {
      const { author } = comment;
      if (!author || author.bot || comment.marker !== null) continue;
      if (!verdicts.has(author.id)) verdicts.set(author.id, await this.mayStart(members, author));
      if (verdicts.get(author.id)) kept.push({ ...comment, author });
    }
    return kept;
  }
}
