import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { PullwrightError } from '../../contract/index.js';
import { parseEnvFile } from './env-file.js';
import type { ValuesOf, Variables } from './variables.js';

type RawValues = Readonly<Record<string, string | undefined>>;

/** The process's variables, laid over those in the data directory's `.env`. */
export class Environment {
  readonly home: string;
  readonly dataDir: string;
  /** For variables that other programs define, such as PATH. Never hand it whole to a sandbox. */
  readonly raw: RawValues;
  readonly envFile: { path: string; names: string[] };

  constructor(values: RawValues = process.env) {
    this.home = values.HOME || homedir();
    this.dataDir = resolve(values.PROPR_DATA_DIR || join(this.home, '.propr'));
    const path = join(this.dataDir, '.env');
    const written = readEnvFile(path);
    this.envFile = { path, names: Object.keys(written) };
    this.raw = { ...written, ...values };
  }

  /** An empty value counts as unset. */
  read<Declared extends Variables>(declared: Declared): ValuesOf<Declared> {
    const entries = Object.entries(declared).map(([name, { schema, expected, secret }]) => {
      const text = this.raw[name]?.trim() || undefined;
      const parsed = schema.safeParse(text);
      if (parsed.success) return [name, parsed.data];
      const shown = secret || text?.includes('@') ? 'not valid' : JSON.stringify(text);
      throw new PullwrightError('invalid_config', `${name} is ${shown}; set it to ${expected}.`);
    });
    return Object.fromEntries(entries) as ValuesOf<Declared>;
  }

  /** The values of the secret variables among these, for redaction. */
  secrets(declared: Variables): string[] {
    return Object.entries(declared).flatMap(([name, { secret, secretPart }]) => {
      const text = secret && this.raw[name]?.trim();
      return (text && secretPart ? secretPart(text) : text) || [];
    });
  }
}

function readEnvFile(path: string): RawValues {
  return existsSync(path) ? parseEnvFile(readFileSync(path), path, 'invalid_config') : {};
}
