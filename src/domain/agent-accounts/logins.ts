import { randomUUID } from 'node:crypto';
import { chown, mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type LoginFacts, type LoginFile, type LoginSpec, readUntrusted } from '../../adapters/agents/index.js';
import { messageOf } from '../../contract/index.js';
import type { Logger } from '../../platform/config/index.js';

const FILE_LIMIT_BYTES = 1024 * 1024;
/** A refresh spends the host's token, so it is saved while the run goes on: a crash must not log the account out. */
const SAVE_INTERVAL_MS = 2000;

/** In JSON or TOML, and not a reference such as `{env:NAME}`. */
const KEY_IN_CONFIG =
  /(?:api[_-]?key|token|secret|password|authorization)"?\s*[:=]\s*["'](?:Bearer )?([^"'\s{]+)["']/gi;

export interface Login extends LoginFile {
  spec: LoginSpec;
  text: string;
  facts: LoginFacts;
}

/** The user's own file, which may well be a link. Null when there is none that can be read. */
async function readHostFile(path: string): Promise<string | null> {
  try {
    const stats = await stat(path);
    return stats.isFile() && stats.size <= FILE_LIMIT_BYTES ? new TextDecoder().decode(await readFile(path)) : null;
  } catch {
    return null;
  }
}

export async function readLogin(spec: LoginSpec, dir: string, env: Record<string, string>): Promise<Login | null> {
  for (const { source, target } of spec.files(dir, env).credentials) {
    const text = (await readHostFile(source)) ?? '';
    const facts = spec.inspect(text);
    if (facts) return { spec, source: await realpath(source), target, text, facts };
  }
  return null;
}

async function writePrivate(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await rm(path, { force: true });
  await writeFile(path, text, { mode: 0o600, flag: 'wx', flush: true });
}

/** Returns the keys that are written in those files. */
export async function copyConfig(files: LoginFile[], home: string): Promise<string[]> {
  const keys: string[] = [];
  for (const { source, target } of files) {
    const text = await readHostFile(source);
    if (text === null) continue;
    await writePrivate(join(home, target), text);
    keys.push(...[...text.matchAll(KEY_IN_CONFIG)].flatMap(([, key]) => key ?? []));
  }
  return keys;
}

async function replaceAtomically(path: string, text: string): Promise<void> {
  const { uid, gid } = await stat(path);
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writePrivate(draft, text);
    // A root service must not take the file from its owner.
    if (process.getuid?.() === 0) await chown(draft, uid, gid);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/** One run's private copy of a login. */
export class LoginCopy {
  private given: string;
  private readonly known: Set<string>;
  private saving = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly login: Login,
    private readonly home: string,
    private readonly logger: Logger,
  ) {
    this.given = login.text;
    this.known = new Set(login.facts.secrets);
  }

  async open(): Promise<void> {
    await writePrivate(join(this.home, this.login.target), this.given);
    if (this.login.facts.rotates) this.timer = setInterval(() => this.save(), SAVE_INTERVAL_MS).unref();
  }

  async secrets(): Promise<string[]> {
    const left = await this.read();
    return [...new Set([...this.known, ...(this.login.spec.inspect(left ?? '')?.secrets ?? [])])];
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.save();
  }

  private read(): Promise<string | null> {
    return readUntrusted(this.home, this.login.target, FILE_LIMIT_BYTES);
  }

  private save(): Promise<void> {
    this.saving = this.saving
      .then(() => this.writeBack())
      .catch((error) => {
        this.logger.error({ file: this.login.source, error: messageOf(error) }, 'A refreshed login could not be saved');
      });
    return this.saving;
  }

  private async writeBack(): Promise<void> {
    const { spec, source } = this.login;
    const [given, left] = [this.given, await this.read()];
    if (left === null || spec.refresh({ given, left, current: given }) === null) return;
    const { lock } = await import('proper-lockfile');
    const release = await lock(source, {
      // The usual name is the CLI's own: Codex leaves a file there for good, which would never count as released.
      lockfilePath: `${source}.pullwright-lock`,
      retries: { retries: 30, minTimeout: 50, maxTimeout: 500 },
      onCompromised: () => this.logger.warn({ file: source }, 'The lock on a login was lost'),
    });
    try {
      const current = await readHostFile(source);
      const merged = current === null ? null : spec.refresh({ given, left, current });
      if (merged === null) return;
      await replaceAtomically(source, merged);
      this.given = merged;
      for (const secret of spec.inspect(merged)?.secrets ?? []) this.known.add(secret);
    } finally {
      await release();
    }
  }
}
