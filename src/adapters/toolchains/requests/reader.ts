import { hasCode, messageOf } from '../../../contract/index.js';
import { toolName } from '../catalog.js';
import type { RepositoryFiles, VersionRequest } from '../types.js';
import { parseSpec } from '../versions.js';

const MAX_FILE_BYTES = 2 ** 20;

/** A tool and its versions as a file spells them. */
export interface Entry {
  tool: string;
  specs: string[];
  kind: VersionRequest['kind'];
}

export type Parser = (text: string) => Entry[];

/** Reads one revision's files, and keeps a sentence for each thing that it passes over. */
export class Reader {
  readonly problems = new Set<string>();
  /** Every job of a workflow may name the same file. */
  private readonly contents = new Map<string, Buffer | null | undefined>();

  constructor(
    private readonly files: RepositoryFiles,
    private readonly revision: string,
  ) {}

  async parse<Result>(path: string, parser: (text: string) => Result, maxBytes = MAX_FILE_BYTES) {
    if (!this.contents.has(path)) this.contents.set(path, await this.read(path, maxBytes));
    const bytes = this.contents.get(path);
    try {
      return bytes ? parser(new TextDecoder().decode(bytes)) : undefined;
    } catch (error) {
      return this.passOver(path, messageOf(error).split(/:?\n/)[0]?.slice(0, 200) ?? '');
    }
  }

  requests(origin: string, entries: Entry[] = []): VersionRequest[] {
    const quoted = (text: string) => JSON.stringify(text.slice(0, 80));
    return entries.flatMap(({ tool: written, specs, kind }) => {
      const tool = toolName(written);
      if (!tool) return this.passOver(`${quoted(written)} in ${origin}`, 'it names its own download source') ?? [];
      // A matrix often adds other implementations, such as PyPy, to the versions that matter.
      const readable = kind === 'ci' ? specs.filter((spec) => parseSpec(tool, spec)) : [];
      const parsed = (readable.length > 0 ? readable : specs).flatMap(
        (spec) =>
          parseSpec(tool, spec) ?? this.passOver(`${quoted(spec)} in ${origin}`, `it is no version of ${tool}`) ?? [],
      );
      const ranges = parsed.map(({ range }) => range);
      return ranges.length > 0 ? { tool, ranges, kind, origin, floating: parsed.some(({ floating }) => floating) } : [];
    });
  }

  private read(path: string, maxBytes: number) {
    return this.files.readFile(this.revision, path, maxBytes).catch((error) => {
      if (!hasCode(error, 'too_large')) throw error;
      return this.passOver(path, `it is larger than ${maxBytes / 2 ** 20} MB`);
    });
  }

  private passOver(what: string, why: string): undefined {
    this.problems.add(`Passed over ${what}: ${why}.`);
  }
}
