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
const isKept = (field: Field) => Boolean(field.name) && !['password', 'file', 'hidden'].includes(field.type);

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
    const settled = new WeakSet<Field>();
    let [isRestoring, hasTyped] = [false, false];
    const fieldsOf = () =>
      [...element.querySelectorAll<Field>('input, textarea, select')].filter((field) => !settled.has(field));

    function restore(field: Field, value: string | boolean | undefined) {
      const lacksOption =
        field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value);
      if (value === undefined || lacksOption) return;
      settled.add(field);
      isRestoring = true;
      // Through events, so that React's state follows.
      if (isTicked(field)) {
        if (field.checked !== value) field.click();
      } else if (field.value !== value) {
        field.value = String(value);
        field.dispatchEvent(new Event('change', { bubbles: true }));
      }
      isRestoring = false;
    }

    function follow() {
      const draft = readDraft(key);
      if (!draft || !key) return;
      for (const field of fieldsOf()) {
        // A choice has made this field anew, so what it held was meant for the earlier choice.
        if (hasTyped) delete draft.fields[nameOf(field)];
        else restore(field, draft.fields[nameOf(field)]);
      }
      if (hasTyped) sessionStorage.setItem(key, JSON.stringify(draft));
    }

    function onInput() {
      if (isRestoring) return;
      hasTyped = true;
      for (const field of fieldsOf()) settled.add(field);
    }

    follow();
    const observer = new MutationObserver(follow);
    observer.observe(element, { childList: true, subtree: true });
    element.addEventListener('input', onInput);
    return () => {
      observer.disconnect();
      element.removeEventListener('input', onInput);
    };
  }, [form, key]);
}
