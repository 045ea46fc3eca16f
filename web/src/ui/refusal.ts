import { apiErrorSchema } from '../contract';
import { sentenceCase } from './format';

export interface Refusal {
  /** The name of the form's field that it is about. */
  field?: string;
  isStale: boolean;
  message: string;
}

/** An error as this form should show it: its field goes by its label, and numbers by the field's unit. */
export function refusalOf(error: Error, form: HTMLFormElement | null): Refusal {
  const path = apiErrorSchema.safeParse(error.cause).data?.field;
  const parts = path?.split('.') ?? [];
  const control = [path, parts.findLast((part) => !/^\d+$/.test(part)), parts[0]]
    .map((name) => form?.querySelector<HTMLInputElement>(`[name="${CSS.escape(name ?? '')}"]`))
    .find(Boolean);
  const label =
    (control?.type === 'checkbox' && control.closest('fieldset')?.querySelector('legend')) || control?.labels?.[0];
  const name = label?.textContent ?? (path && sentenceCase(parts.findLast((part) => !/^\d+$/.test(part)) ?? path));
  const named = name ? error.message.replace(`The field "${path}"`, () => `“${name}”`) : error.message;
  const unit = Number(control?.dataset.unit);
  const inUnits = (text: string) =>
    text
      .replace('a whole number', 'a number')
      .replace(/(?<=(?:be|to|from|least) )-?\d[\d.e+]*(?<!\.)/g, (number) =>
        String(Math.floor((100 * Number(number)) / unit) / 100),
      );
  return { field: control?.name, isStale: path === 'revision', message: unit ? inUnits(named) : named };
}
