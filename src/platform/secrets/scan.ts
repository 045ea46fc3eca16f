import { createHash } from 'node:crypto';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { type Linter, loadLinter } from './linter.js';
import type { AddedLine, Redactor, SecretFinding } from './types.js';

/** Of each kind, so that guesses never crowd out a known secret. */
const MAX_FINDINGS = 50;
/** The base is searched for this many values at once. */
const BATCH_SIZE = 500;
const WINDOW_CHARS = 64 * 1024;
/** Windows overlap by more than the longest key that the scanner recognises. */
const OVERLAP_CHARS = 12 * 1024;

interface ScanOptions {
  known: Pick<Redactor, 'find' | 'redact'>;
  /** The agents and the repository whose secrets the task could have seen. Those without an owner always count. */
  owners: string[];
  /** The fingerprints of findings that a person has let through. */
  allowed: string[];
  /** Those of these single lines of text that the forge already has. */
  published(texts: string[]): Promise<Set<string>>;
}

/** Neighbouring added lines of one file. */
interface Window {
  path: string;
  firstLine: number;
  text: string;
}

type Suspect = SecretFinding & { value: string };

/** Known secrets come first. A value is reported once for each file. */
export async function scanForSecrets(lines: AsyncIterable<AddedLine>, options: ScanOptions): Promise<SecretFinding[]> {
  const seen = new Set(options.allowed);
  const known: Suspect[] = [];
  const guessed: Suspect[] = [];
  let pending: Suspect[] = [];
  const settle = async () => {
    for (const suspect of await unpublished(pending, options.published)) {
      const list = suspect.kind === 'rule' ? guessed : known;
      if (list.length < MAX_FINDINGS) list.push(suspect);
    }
    pending = [];
  };

  let lint: Linter | undefined;
  for await (const window of windowsOf(lines)) {
    lint ??= await loadLinter();
    for (const suspect of await suspectsIn(window, options, guessed.length < MAX_FINDINGS ? lint : null)) {
      // The forms of a known secret share a fingerprint, and the base may hold one of them but not another.
      const key = suspect.fingerprint + suspect.value;
      if (!seen.has(suspect.fingerprint) && !seen.has(key)) pending.push(suspect);
      seen.add(key);
    }
    if (pending.length >= BATCH_SIZE) await settle();
    await yieldToOthers();
  }
  await settle();
  const findings = new Map<string, SecretFinding>();
  for (const { value: _, ...finding } of [...known, ...guessed]) {
    if (!findings.has(finding.fingerprint)) findings.set(finding.fingerprint, finding);
  }
  return [...findings.values()];
}

async function suspectsIn({ path, firstLine, text }: Window, { known, owners }: ScanOptions, lint: Linter | null) {
  const suspect = (kind: Suspect['kind'], rule: string, index: number, value: string): Suspect => ({
    path: known.redact(path),
    line: firstLine + lineBreaks(text.slice(0, index)),
    rule,
    kind,
    // A fingerprint is stored, so it must not help to guess a weak password.
    fingerprint: createHash('sha256')
      .update(JSON.stringify([path, rule, kind === 'rule' ? value : '']))
      .digest('hex'),
    value,
  });
  const matches = known.find(text).flatMap(({ start, end, sources }) => {
    const visible = sources.filter(({ owner }) => !owner || owners.includes(owner));
    return visible.length > 0 ? [{ start, end, visible }] : [];
  });
  const certain = matches.map(({ start, end, visible }) => {
    const named = visible.filter(({ name }) => name);
    const { name = 'known-secret', owner } = named.find((source) => !source.owner) ?? named[0] ?? {};
    return suspect(owner ? 'variable' : 'credential', name, start, text.slice(start, end));
  });
  const guesses = ((await lint?.(path, text)) ?? [])
    .filter(({ index, value }) => !matches.some(({ start, end }) => start <= index && index + value.length <= end))
    .map(({ rule, index, value }) => suspect('rule', rule, index, value));
  return [...certain, ...guesses];
}

async function unpublished(suspects: Suspect[], published: ScanOptions['published']): Promise<Suspect[]> {
  if (suspects.length === 0) return [];
  const linesOf = ({ value }: Suspect) => value.split('\n').flatMap((line) => line.trim() || []);
  const held = await published([...new Set(suspects.flatMap(linesOf))]);
  return suspects.filter((suspect) => !linesOf(suspect).every((line) => held.has(line)));
}

function lineBreaks(text: string): number {
  let count = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) count++;
  return count;
}

async function* windowsOf(lines: AsyncIterable<AddedLine>): AsyncGenerator<Window> {
  let window: Window | undefined;
  let nextLine = 0;
  for await (const { path, line, text } of lines) {
    if (window?.path !== path || line !== nextLine) {
      if (window) yield window;
      window = { path, firstLine: line, text: '' };
    }
    window.text += `${text.endsWith('\r') ? text.slice(0, -1) : text}\n`;
    nextLine = line + 1;
    while (window.text.length > WINDOW_CHARS) {
      yield { ...window, text: window.text.slice(0, WINDOW_CHARS) };
      window.firstLine += lineBreaks(window.text.slice(0, WINDOW_CHARS - OVERLAP_CHARS));
      window.text = window.text.slice(WINDOW_CHARS - OVERLAP_CHARS);
    }
  }
  if (window) yield window;
}
