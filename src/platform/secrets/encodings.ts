/** Shorter values would match ordinary text. */
export const MIN_SECRET = 8;

/** The column at which `base64` and `openssl base64` start a new line. */
const BASE64_WIDTHS = [76, 64];

/** Every text that gives the secret away. */
export function formsOf(secret: string): string[] {
  const value = secret.trim();
  if (value.length < MIN_SECRET) return [];
  const forms = [value, ...keyLines(value)].flatMap((text) => {
    const bytes = Buffer.from(text);
    const hex = bytes.toString('hex');
    return [text, hex, hex.toUpperCase(), ...jsonForms(text), ...urlForms(bytes.toString()), ...base64Forms(bytes)];
  });
  return [...new Set(forms)].filter((form) => form.length >= MIN_SECRET);
}

/** Logs and diffs arrive a line at a time, so the lines that hold key material are secrets of their own. */
function keyLines(value: string): string[] {
  const lines = value.split(/[\r\n]|\\[rn]/).map((line) => line.trim());
  if (lines.length === 1) return [];
  const material = value.includes('-----BEGIN') ? /^[A-Za-z0-9+/=]{8,}$/ : /^\S{20,}$/;
  return lines.filter((line) => material.test(line));
}

function jsonForms(text: string): string[] {
  const escaped = (inner: string) => JSON.stringify(inner).slice(1, -1);
  const unicodeEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const once = escaped(text);
  const asciiOnly = once.replace(/[\u007f-\uffff]/g, unicodeEscape);
  const dialects = [once, asciiOnly, asciiOnly.replaceAll('/', '\\/'), once.replace(/[<>&]/g, unicodeEscape)];
  // JSON that is quoted in a JSON log line is escaped twice.
  return [...dialects, ...dialects.map(escaped)];
}

function urlForms(text: string): string[] {
  const component = encodeURIComponent(text);
  const strict = component.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  const formField = new URLSearchParams({ '': text }).toString().slice(1);
  const forms = [component, strict, strict.replaceAll('%2F', '/'), strict.replaceAll('%20', '+'), formField];
  return [...forms, encodeURI(text)].flatMap((form) => [form, form.replace(/%../g, (code) => code.toLowerCase())]);
}

function base64Forms(bytes: Buffer): string[] {
  const whole = bytes.toString('base64');
  // Inside longer data the secret starts at any of three offsets; keep the characters that only it decides.
  const embedded = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  const standard = [whole, whole.replace(/=+$/, ''), ...embedded];
  const urlSafe = standard.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'));
  const wrapped = BASE64_WIDTHS.flatMap((width) => embedded[0]?.match(new RegExp(`.{16,${width}}`, 'g')) ?? []);
  return [...standard, ...urlSafe, ...standard.map(encodeURIComponent), ...wrapped];
}
