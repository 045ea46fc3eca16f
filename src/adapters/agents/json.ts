/** Readers for JSON that another program wrote, in which any field may be missing or of another type. */

export type JsonObject = Record<string, unknown>;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const object = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const objects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const text = (value: unknown): string => (typeof value === 'string' ? value : '');
export const count = (value: unknown): number =>
  typeof value === 'number' && Number.isSafeInteger(value) && value > 0 ? value : 0;

export function parseObject(json: string): JsonObject | null {
  if (!json.trimStart().startsWith('{')) return null;
  try {
    return object(JSON.parse(json));
  } catch {
    return null;
  }
}

/** A string as it is, anything else as JSON. */
export function shown(value: unknown): string {
  try {
    return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  } catch {
    return '[nested too deeply]';
  }
}

/** A string, or the texts of a list of content blocks. */
export function contentText(value: unknown): string {
  if (!Array.isArray(value)) return text(value);
  return objects(value)
    .map((block) => text(block.text))
    .filter(Boolean)
    .join('\n');
}

export const isToken = (value: unknown): value is string => /^[\x21-\x7e]{8,16384}$/.test(text(value));
