import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { type Linter, loadLinter } from './linter.js';
import type { AddedLine, Redactor, SecretFinding } from './types.js';

/** Of each kind, so that guesses never crowd out a known secret. */
const MOST_FINDINGS = 50;
const WINDOW_CHARS = 64 * 1024;
/** Windows overlap by more than the longest key that the scanner recognises. */
const OVERLAP_CHARS = 12 * 1024;
const KNOWN_RULE = 'known-secret';

/** Neighbouring added lines of one file. */
interface Window {
  path: string;
  firstLine: number;
  text: string;
}

/** Known secrets come first. At most one finding a line. */
export async function scanForSecrets(lines: AsyncIterable<AddedLine>, known: Redactor): Promise<SecretFinding[]> {
  const certain = new Map<string, SecretFinding>();
  const guessed = new Map<string, SecretFinding>();
  const note = (findings: Map<string, SecretFinding>, path: string, line: number, rule: string) => {
    if (findings.size >= MOST_FINDINGS) return;
    findings.set(`${line}:${path}`, { path: known.redact(path), line, rule, known: findings === certain });
  };
  let lint: Linter | undefined;
  for await (const { path, firstLine, text } of windowsOf(lines)) {
    for (const offset of linesWithKnownSecrets(text, known)) note(certain, path, firstLine + offset, KNOWN_RULE);
    if (guessed.size < MOST_FINDINGS) {
      lint ??= await loadLinter();
      const guesses = (await lint(path, text)).slice(0, MOST_FINDINGS);
      for (const { index, rule } of guesses) note(guessed, path, firstLine + lineBreaks(text.slice(0, index)), rule);
    }
    await yieldToOthers();
  }
  return [...certain.values(), ...[...guessed].filter(([place]) => !certain.has(place)).map(([, finding]) => finding)];
}

const lineBreaks = (text: string) => text.split('\n').length - 1;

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

/** Counted from 0. */
function linesWithKnownSecrets(text: string, known: Redactor): number[] {
  if (!known.contains(text)) return [];
  const lines = text.split('\n');
  const holding = lines.flatMap((line, offset) => (known.contains(line) ? [offset] : []));
  if (holding.length > 0) return holding;
  // The secret spans lines: it starts in the first one that redaction changes.
  const redacted = known.redact(text).split('\n');
  return [lines.findIndex((line, offset) => line !== redacted[offset])];
}
