/** What was typed into a form, by the fields' names. */
export class FormValues {
  constructor(readonly data: FormData) {}

  /** Exactly as typed. */
  text(name: string): string {
    return String(this.data.get(name) ?? '');
  }

  /** Trimmed; undefined when blank. */
  optional(name: string): string | undefined {
    return this.text(name).trim() || undefined;
  }

  number(name: string): number | undefined {
    const text = this.optional(name);
    return text === undefined ? undefined : Number(text);
  }

  flag(name: string): boolean {
    return this.data.has(name);
  }

  /** One field's entries, separated by commas or lines. */
  list(name: string): string[] {
    const entries = this.text(name).split(/[,\n]/);
    return entries.map((entry) => entry.trim()).filter(Boolean);
  }

  /** The values of all ticked checkboxes of this name. */
  all(name: string): string[] {
    return this.data.getAll(name).map(String);
  }
}
