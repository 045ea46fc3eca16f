import { closest } from 'fastest-levenshtein';
import { InvalidField, PullwrightError } from '../../contract/index.js';
import type { Environment, Variable, Variables } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { parseJson, type SettingKey, type SettingValues, settingDeclarations } from './declarations.js';

export interface SettingEntry {
  key: string;
  value: unknown;
  /** What applies when nothing is stored. */
  default: unknown;
  source: 'stored' | 'environment' | 'default';
  description: string;
}

const keys = Object.keys(settingDeclarations) as SettingKey[];

export const settingVariables: Variables = Object.fromEntries(
  keys.map((key) => [key.toUpperCase(), settingDeclarations[key]]),
);

export class Settings {
  private readonly defaults: SettingValues;

  constructor(
    private readonly db: Database,
    private readonly environment: Environment,
  ) {
    const values = environment.read(settingVariables);
    this.defaults = Object.fromEntries(keys.map((key) => [key, values[key.toUpperCase()]])) as SettingValues;
  }

  /** Pass the transaction when inside one. */
  async read(db = this.db): Promise<SettingValues> {
    return { ...this.defaults, ...(await this.stored(db)) };
  }

  async list(): Promise<SettingEntry[]> {
    const stored = await this.stored(this.db);
    return keys.map((key) => this.entry(key, stored));
  }

  /** Takes the value as a person types it, or as JSON has it. Null returns to the default. */
  async update(name: string, value: unknown): Promise<SettingEntry> {
    await this.updateAll([{ key: name, value }]);
    return this.entry(settingKey(name), await this.stored(this.db));
  }

  /** All of them, or none. */
  updateAll(changes: { key: string; value: unknown }[]): Promise<SettingEntry[]> {
    return inTransaction(this.db, async (trx) => {
      for (const { key: name, value } of changes) {
        const key = settingKey(name);
        await trx.deleteFrom('settings').where('key', '=', key).execute();
        if (value !== null)
          await trx
            .insertInto('settings')
            .values({ key, value: JSON.stringify(parseSetting(key, value)) })
            .execute();
      }
      const stored = await this.stored(trx);
      return changes.map(({ key }) => this.entry(settingKey(key), stored));
    });
  }

  private async stored(db: Database): Promise<Partial<SettingValues>> {
    const rows = await db.selectFrom('settings').selectAll().execute();
    return Object.fromEntries(rows.map((row) => [row.key, JSON.parse(row.value)]));
  }

  private entry(key: SettingKey, stored: Partial<SettingValues>): SettingEntry {
    const unstoredSource = this.environment.raw[key.toUpperCase()] ? 'environment' : 'default';
    return {
      key,
      value: stored[key] ?? this.defaults[key],
      default: this.defaults[key],
      source: key in stored ? 'stored' : unstoredSource,
      description: settingDeclarations[key].description,
    };
  }
}

export function settingKey(name: string): SettingKey {
  const wanted = name.trim().toLowerCase();
  const key = keys.find((known) => known === wanted);
  if (key) return key;
  throw new PullwrightError('invalid_input', `There is no setting "${name}"; the nearest is ${closest(wanted, keys)}.`);
}

function parseSetting(key: SettingKey, value: unknown): unknown {
  const { schema, expected, defaultText }: Variable<unknown> = settingDeclarations[key];
  const text = asTyped(value).trim();
  const parsed = schema.safeParse(text);
  // An empty text would count as the number 0, which switches a limit off.
  if (parsed.success && (text !== '' || defaultText === undefined)) return parsed.data;
  throw new InvalidField(key, `cannot be ${JSON.stringify(value)}; set it to ${expected}`);
}

/** A list may be given as `a, b` or as JSON, which is how `setting list --json` shows it. */
function asTyped(value: unknown): string {
  const json = typeof value === 'string' ? parseJson(value) : value;
  if (Array.isArray(json)) return json.join(',');
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}
