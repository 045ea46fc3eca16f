import { MIN_SECRET as HEAD } from './encodings.js';
import type { SecretSource } from './types.js';

export interface Span {
  start: number;
  end: number;
}

export interface Search {
  /** In order of their starts; they may overlap. */
  spans: Span[];
  /** From here on the text could be the start of a pattern; its length if it could not. */
  undecidedFrom: number;
}

/** Each step shifts the hash by two of its 16 bits, so it depends on just the last `HEAD` characters. */
const roll = (hash: number, code: number) => ((hash << 2) ^ Math.imul(code, 40_503)) & 0xffff;

/** Finds many texts in one pass: a rolling hash picks the few places where one of them could start. */
export class PatternSet {
  private readonly byHead = new Map<string, Set<string>>();
  private readonly partialHeads = new Set<string>();
  private readonly headHashes = new Uint8Array(0x10000);
  private readonly sources = new Map<string, SecretSource[]>();

  sourcesOf(pattern: string): SecretSource[] {
    return this.sources.get(pattern) ?? [];
  }

  add(pattern: string, source: SecretSource): void {
    this.sources.set(pattern, [...this.sourcesOf(pattern), source]);
    const head = pattern.slice(0, HEAD);
    this.byHead.set(head, (this.byHead.get(head) ?? new Set<string>()).add(pattern));
    let hash = 0;
    for (let index = 0; index < HEAD; index++) {
      hash = roll(hash, head.charCodeAt(index));
      this.partialHeads.add(head.slice(0, index));
    }
    this.headHashes[hash] = 1;
  }

  search(text: string): Search {
    const found: Search = { spans: [], undecidedFrom: text.length };
    if (this.byHead.size === 0) return found;
    const { headHashes } = this;
    let hash = 0;
    for (let index = 0; index < text.length; index++) {
      hash = roll(hash, text.charCodeAt(index));
      if (headHashes[hash] === 1 && index >= HEAD - 1) this.compareAt(text, index - HEAD + 1, found);
    }
    for (let start = Math.max(0, text.length - HEAD + 1); start < found.undecidedFrom; start++) {
      if (this.partialHeads.has(text.slice(start))) found.undecidedFrom = start;
    }
    return found;
  }

  private compareAt(text: string, start: number, found: Search): void {
    for (const pattern of this.byHead.get(text.slice(start, start + HEAD)) ?? []) {
      const end = start + pattern.length;
      if (end <= text.length) {
        if (text.slice(start, end) === pattern) found.spans.push({ start, end });
      } else if (start < found.undecidedFrom && pattern.startsWith(text.slice(start))) {
        found.undecidedFrom = start;
      }
    }
  }
}
