import type { Comment, Id, Members, User } from '../../adapters/trackers/index.js';
import { type Environment, variable } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import { bareLogin } from './reading.js';

export const peopleVariables = {
  GITHUB_USER_WHITELIST: variable.list(
    'When set, only these logins may start or steer work, on any forge. They still need write access.',
  ),
  GITHUB_USER_BLACKLIST: variable.list('Logins that may never start or steer work, on any forge.'),
};

const normalLogin = (login: string) => login.replace(/^@/, '').toLowerCase();

/** Gitea does not mark an account as a bot's. */
const BOT_NAME = /[-_.]bot$|\[bot\]$/i;

/** Our own account may be that of a person, whatever it is called. */
export function isPerson(user: User | null, self: User): user is User {
  return user !== null && !user.bot && (user.id === self.id || !BOT_NAME.test(user.login));
}

/** Whether our account has itself asked for work here. A mention of it, or an assignment, then means that person. */
export async function isAlsoAPerson(db: Database, repositoryId: string, self: User): Promise<boolean> {
  const asked = db
    .selectFrom('tasks')
    .select('id')
    .where('repository_id', '=', repositoryId)
    .where('requested_by', '=', self.login);
  return !self.bot && (await asked.limit(1).executeTakeFirst()) !== undefined;
}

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

  /** A bot has no permission of its own that a forge would tell of, so an administrator names those whose labels count. */
  async mayLabel(members: Members, user: User | null, trustedBots: string[]): Promise<boolean> {
    const isTrusted = user?.bot && trustedBots.some((name) => bareLogin(normalLogin(name)) === bareLogin(user.login));
    return isTrusted ? !this.denied.includes(normalLogin(user.login)) : this.mayStart(members, user);
  }

  /** Our own comments are told by their marker, not their author: the token may be that of a person who also writes. */
  async steering<Post extends Comment>(members: Members, comments: Post[]): Promise<Post[]> {
    const verdicts = new Map<Id, boolean>();
    const kept = [];
    for (const comment of comments) {
      const { author } = comment;
      if (comment.marker !== null || !isPerson(author, await members.self())) continue;
      if (!verdicts.has(author.id)) verdicts.set(author.id, await this.mayStart(members, author));
      if (verdicts.get(author.id)) kept.push(comment);
    }
    return kept;
  }
}
