import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentAccount, type LoginSession, messageOf, PullwrightError } from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor, Vault } from '../../platform/secrets/index.js';
import { missingOnHost, type PreparedLogin, prepareLogin } from './login-command.js';
import { openTerminal } from './login-terminal.js';
import { readLogin } from './logins.js';

const INPUT = 'agent-login-input';
const RELAY_EVERY_MS = 300;
const IDLE_LIMIT_MS = 10 * 60_000;
/** A session whose process gave no sign of life for this long is gone. */
const LOST_AFTER_MS = 30_000;
/** A shorter text is a menu's filter, not a code or a key. */
const MIN_SECRET = 12;
const KEYS = { enter: '\r', up: '\x1b[A', down: '\x1b[B' };

type Ending = Pick<LoginSession, 'state' | 'error'>;
const failed = (error: string): Ending => ({ state: 'failed', error });

interface Parts {
  db: Database;
  vault: Vault;
  environment: Environment;
  logger: Logger;
  redactor: Redactor;
}

/** A CLI's own login, relayed through the database, so that any process can show it and take its input. */
export class LoginSessions {
  private readonly relays = new Set<Promise<void>>();
  private stopping = false;

  constructor(private readonly parts: Parts) {}

  async open(account: AgentAccount, memberId: string): Promise<LoginSession> {
    const { db, environment, logger } = this.parts;
    const login = await prepareLogin(account, environment);
    const fresh = { id: randomUUID(), member_id: memberId, state: 'running', output: '', error: null } as const;
    const claimed = await db
      .insertInto('agent_logins')
      .values({ ...fresh, agent_id: account.id, seen_at: Date.now() })
      .onConflict((conflict) =>
        conflict
          .column('agent_id')
          .doUpdateSet({ ...fresh, seen_at: Date.now() })
          .where((row) =>
            row.or([
              row('agent_logins.state', '!=', 'running'),
              row('agent_logins.seen_at', '<', Date.now() - LOST_AFTER_MS),
            ]),
          ),
      )
      .returning('id')
      .executeTakeFirst();
    if (claimed) {
      const relay = this.relay(fresh.id, login)
        .catch((error) => logger.error({ err: error }, 'A login session failed'))
        .finally(() => this.relays.delete(relay));
      this.relays.add(relay);
    }
    const row = await db.selectFrom('agent_logins').selectAll().where('agent_id', '=', account.id).executeTakeFirst();
    if (row?.member_id === memberId) return this.get(row.id, memberId);
    throw new PullwrightError(
      'conflict',
      `Someone else is logging ${account.alias} in; wait until they have finished.`,
    );
  }

  async get(id: string, memberId: string): Promise<LoginSession> {
    const own = this.parts.db.selectFrom('agent_logins').selectAll().where('member_id', '=', memberId);
    const row = await own.where('id', '=', id).executeTakeFirst();
    if (!row) throw new PullwrightError('not_found', 'You have no such login session; start another.');
    const { state, output, error } = row;
    const isLost = state === 'running' && row.seen_at < Date.now() - LOST_AFTER_MS;
    const urls = [...new Set(output.match(/https:\/\/[^\s"'<>]+/g))];
    return { id, output, urls, ...(isLost ? failed('The service was restarted; start again.') : { state, error }) };
  }

  async send(id: string, memberId: string, input: { text: string; key: keyof typeof KEYS }): Promise<LoginSession> {
    const session = await this.get(id, memberId);
    if (session.state !== 'running') throw new PullwrightError('conflict', 'This login has ended; start another.');
    await this.parts.vault.put(this.parts.db, INPUT, `${id}:${Date.now()}:${randomUUID()}`, JSON.stringify(input));
    return session;
  }

  async cancel(id: string, memberId: string): Promise<LoginSession> {
    await this.get(id, memberId);
    await this.write(id, failed('The login was cancelled.'));
    return this.get(id, memberId);
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await Promise.all(this.relays);
  }

  private async relay(id: string, { cli, login, dir, argv, env }: PreparedLogin): Promise<void> {
    const redactor = this.parts.redactor.child();
    const before = (await readLogin(login, dir, {}))?.text;
    const terminal = openTerminal(argv, { cwd: dir, env });
    let activeAt = Date.now();
    const ending = async (): Promise<Ending | null> => {
      const exitCode = terminal.exitCode();
      const now = await readLogin(login, dir, {});
      redactor.add(...(now?.facts.secrets ?? []));
      // One of the CLIs goes on to its chat, so the new login is the sign, and not the exit.
      if (now && now.text !== before) return { state: 'succeeded', error: null };
      if (exitCode === 127) return failed(missingOnHost(cli));
      if (exitCode !== null)
        return failed(`${cli.title} saved no new login; try again, or use \`pullwright agent login\`.`);
      if (this.stopping) return failed('The service was stopped; start again.');
      return Date.now() - activeAt > IDLE_LIMIT_MS ? failed('The login was idle for ten minutes; start again.') : null;
    };
    const preface = login.prerequisite ? `${login.prerequisite}\n\n` : '';
    try {
      while (await this.write(id, { ...(await ending()), output: preface + redactor.redact(terminal.text()) })) {
        for (const { text, key } of await this.takeInput(id)) {
          if (text.length >= MIN_SECRET) redactor.add(text);
          terminal.type(text);
          // A key that arrives with the text is taken for part of a paste.
          await sleep(RELAY_EVERY_MS);
          terminal.type(KEYS[key]);
          activeAt = Date.now();
        }
        await sleep(RELAY_EVERY_MS);
      }
    } catch (error) {
      await this.write(id, failed(`The login failed (${messageOf(error)}); start again.`));
    } finally {
      await terminal.close();
      await this.takeInput(id);
    }
  }

  /** False once the session has ended. */
  private async write(id: string, changes: Partial<Ending & { output: string }>): Promise<boolean> {
    const running = this.parts.db.updateTable('agent_logins').where('id', '=', id).where('state', '=', 'running');
    const row = await running
      .set({ ...changes, seen_at: Date.now() })
      .returning('id')
      .executeTakeFirst();
    return row !== undefined;
  }

  private async takeInput(id: string): Promise<{ text: string; key: keyof typeof KEYS }[]> {
    const { db, vault } = this.parts;
    const typed = await vault.list(db, INPUT, id);
    for (const key of typed.keys()) await vault.delete(db, INPUT, key);
    return [...typed.values()].map((json) => JSON.parse(json.toString()));
  }
}
