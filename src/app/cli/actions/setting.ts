import type { OutputOf } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { type JsonOption, show, table } from '../terminal.js';

type Setting = OutputOf<'updateSetting'>;

export async function list(options: JsonOption): Promise<void> {
  const { settings } = await connect().listSettings({});
  const row = ({ key, value, source, description }: Setting) => [key, valueText(value), source, description];
  await show(options, settings, () => table([['KEY', 'VALUE', 'FROM', 'MEANING'], ...settings.map(row)]));
}

export async function update(key: string, value: string, options: JsonOption): Promise<void> {
  await show(options, await connect().updateSetting({ key, value }), settingText);
}

export async function reset(key: string, options: JsonOption): Promise<void> {
  await show(options, await connect().resetSetting({ key }), settingText);
}

const settingText = ({ key, value, source }: Setting) => `${key} is now ${valueText(value)} (${source}).`;

function valueText(value: unknown): string {
  if (Array.isArray(value)) return value.join(',') || 'empty';
  return typeof value === 'string' ? value : JSON.stringify(value);
}
