import type { RefObject } from 'react';
import { useEffect } from 'react';

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

interface Draft {
  /** The revision that was on the page when typing began. */
  revision?: string | number;
  /** Only those that were changed. */
  fields: Record<string, string | boolean>;
}

const isTicked = (field: Field): field is HTMLInputElement => field.type === 'checkbox';
const nameOf = (field: Field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);
const isKept = (field: Field) =>
  Boolean(field.name) && !['password', 'file', 'hidden'].includes(field.type) && !field.dataset.secret;

export const readDraft = (key: string | undefined): Draft | null =>
  JSON.parse((key && sessionStorage.getItem(key)) || 'null');

export function keepField(key: string, field: Field, revision: Draft['revision']): void {
  if (!isKept(field)) return;
  const { fields, ...earlier } = readDraft(key) ?? { revision, fields: {} };
  const draft = { ...earlier, fields: { ...fields, [nameOf(field)]: isTicked(field) ? field.checked : field.value } };
  sessionStorage.setItem(key, JSON.stringify(draft));
}

/** Puts the draft back into a form, and into fields and options that arrive later. */
export function useRestoredDraft(form: RefObject<HTMLFormElement | null>, key: string | undefined): void {
  useEffect(() => {
    const element = form.current;
    if (!element || !key) return;
    const restored = new WeakSet<Field>();
    function restore() {
      const fields = readDraft(key)?.fields ?? {};
      for (const field of element?.querySelectorAll<Field>('input, textarea, select') ?? []) {
        const value = fields[nameOf(field)];
        const lacksOption =
          field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value);
        if (value === undefined || lacksOption || restored.has(field)) continue;
        restored.add(field);
        // Through events, so that React's state follows.
        if (isTicked(field)) {
          if (field.checked !== value) field.click();
        } else if (field.value !== value) {
          field.value = String(value);
          field.dispatchEvent(new Event('change', { bubbles: true }));
        }
      }
    }
    restore();
    const observer = new MutationObserver(restore);
    observer.observe(element, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [form, key]);
}
