// The stdio bridge runs a copy of this file in the sandbox, so it imports no package.
import { formsOf, MIN_SECRET } from './encodings.js';
import { PatternSet, type Search, type Span } from './pattern-set.js';
import type { KnownSecret, Redactor } from './types.js';

const MARKER = '[REDACTED]';

/** `partsOf` gives the texts to hide for a secret's value. */
export function redactorOf(partsOf: (value: string) => string[], inherited: PatternSet[] = []): Redactor {
  const own = new PatternSet();
  const sets = [...inherited, own];
  const search = (text: string): Search => {
    const results = sets.map((set) => set.search(text));
    return {
      spans: results.flatMap((result) => result.spans).sort((a, b) => a.start - b.start),
      undecidedFrom: Math.min(...results.map((result) => result.undecidedFrom)),
    };
  };
  const sourcesOf = (form: string) => sets.flatMap((set) => set.sourcesOf(form));
  const redact = (text: string) => replaceSpans(text, search(text).spans, 0, text.length).output;
  return {
    add(...secrets) {
      for (const secret of secrets) {
        const { value, name, owner }: KnownSecret = typeof secret === 'string' ? { value: secret } : secret;
        const parts = partsOf(value.trim()).filter((part) => part.length >= MIN_SECRET);
        for (const form of parts.flatMap(formsOf)) {
          const isKnown = sourcesOf(form).some((source) => source.name === name && source.owner === owner);
          if (!isKnown) own.add(form, { name, owner });
        }
      }
    },
    redact,
    redactDeep: <Value>(value: Value) => mapStrings(value, redact) as Value,
    find: (text) =>
      search(text).spans.map((span) => ({ ...span, sources: sourcesOf(text.slice(span.start, span.end)) })),
    stream: () => redactingStream(search),
    child: () => redactorOf(partsOf, sets),
  };
}

/**
 * Renders the text up to `limit`; secrets that overlap share one marker. The first `hidden` characters are covered by
 * an earlier marker, and the result's `hidden` says the same of the text after the limit.
 */
function replaceSpans(text: string, spans: Span[], hidden: number, limit: number) {
  let output = '';
  let position = hidden;
  for (const { start, end } of spans) {
    if (start >= limit) break;
    if (start >= position) output += text.slice(position, start) + MARKER;
    position = Math.max(position, end);
  }
  return { output: output + text.slice(position, limit), hidden: Math.max(0, position - limit) };
}

function redactingStream(search: (text: string) => Search): ReturnType<Redactor['stream']> {
  let held = '';
  let hidden = 0;
  const release = (text: string, last: boolean) => {
    const { spans, undecidedFrom } = search(text);
    const limit = last ? text.length : undecidedFrom;
    const rendered = replaceSpans(text, spans, hidden, limit);
    held = text.slice(limit);
    hidden = rendered.hidden;
    return rendered.output;
  };
  return { push: (chunk) => release(held + chunk, false), end: () => release(held, true) };
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)]));
}
