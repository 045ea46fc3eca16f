import { stripVTControlCharacters } from 'node:util';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Collection } from './collection.js';
import { Lines } from './lines.js';
import { Report } from './report.js';
import type { AddTest, LineReader } from './types.js';

export const withoutColours = (line: string) => (line.includes('\x1b') ? stripVTControlCharacters(line) : line);

/** Reads one format from all that a check prints, as it comes. */
export class OutputReport {
  private readonly report: Report;
  private readonly streams: { lines: Lines; reader: LineReader }[];
  private failure: unknown = null;

  constructor(name: string, createReader: (add: AddTest) => LineReader, redactor: Redactor) {
    this.report = new Report(name, redactor);
    this.streams = ['stdout', 'stderr'].map(() => {
      const reader = createReader(this.report.add);
      return { reader, lines: new Lines((line) => reader.read(withoutColours(line))) };
    });
  }

  get hasTests(): boolean {
    return this.report.tests.length > 0;
  }

  push(stream: number, text: string): void {
    try {
      if (!this.failure) this.streams[stream]?.lines.push(text);
    } catch (error) {
      this.failure = error;
    }
  }

  async addTo(collection: Collection): Promise<void> {
    try {
      if (this.failure) throw this.failure;
      for (const { lines, reader } of this.streams) {
        lines.end();
        await reader.end?.();
      }
      if (this.hasTests) collection.add(this.report);
    } catch (error) {
      collection.addProblem(this.report.name, error);
    }
  }
}
