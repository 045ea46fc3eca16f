import { api } from '../../api';
import type { InputOf, OutputOf } from '../../contract';
import { ActionButton, Checkbox, type FormValues, Message, Select, TextArea, TextField } from '../../ui';
import type { Look } from './groups';

export type Setting = OutputOf<'updateSetting'> & Look;

function textOf({ value, unit = 1 }: Setting): string {
  if (typeof value === 'number') return String(value / unit);
  if (Array.isArray(value)) return value.join('\n');
  return value && typeof value === 'object' ? JSON.stringify(value, null, 2) : String(value ?? '');
}

/** What to store; undefined if the field was left alone. */
export function changeOf(setting: Setting, values: FormValues): InputOf<'updateSetting'>['value'] | undefined {
  const { key, value, unit } = setting;
  if (typeof value === 'boolean') return values.flag(key) === value ? undefined : !value;
  const text = values.text(key).trim();
  if (text === textOf(setting)) return undefined;
  if (Array.isArray(value)) return values.list(key);
  // The service reads text as it does a variable's, and explains what it refuses.
  return unit ? Math.round(Number(text) * unit) : text;
}

function Control({ setting }: { setting: Setting }) {
  const { key: name, value, label, choices, description } = setting;
  const field = { name, label, hint: <Message>{description}</Message> };
  if (typeof value === 'boolean') return <Checkbox {...field} defaultChecked={value} />;
  const defaultValue = textOf(setting);
  if (choices) return <Select {...field} options={choices} defaultValue={defaultValue} />;
  if (typeof value === 'number')
    return (
      <TextField
        {...field}
        data-unit={setting.unit}
        type="number"
        min={0}
        step="any"
        required
        defaultValue={defaultValue}
      />
    );
  if (value && typeof value === 'object')
    return <TextArea {...field} className="mono" spellCheck={false} defaultValue={defaultValue} />;
  return <TextField {...field} defaultValue={defaultValue} />;
}

export function SettingField({ setting }: { setting: Setting }) {
  return (
    <div className="setting">
      <Control setting={setting} />
      {setting.source === 'stored' && (
        <ActionButton
          variant="quiet"
          aria-label={`Reset: ${setting.label}`}
          action={() => api.resetSetting({ key: setting.key })}
        >
          Reset
        </ActionButton>
      )}
    </div>
  );
}
