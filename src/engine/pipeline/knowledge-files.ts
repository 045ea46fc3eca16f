import { posix } from 'node:path';
import type { History } from '../../adapters/git/index.js';

/** The first group is the folder that a file is about; it is empty for the root. */
const INSTRUCTIONS = [
  /^(.*\/|)\.claude\/(?:CLAUDE\.md|rules\/.+\.md)$/i,
  /^(.*\/|)(?:AGENTS(?:\.override)?|CLAUDE|GEMINI)\.md$/,
  /^()(?:agents|claude)\.md$/i,
  /^()\.github\/(?:copilot-instructions\.md|instructions\/.+\.instructions\.md)$/i,
  /^(.*\/|)(?:\.cursorrules|\.cursor\/rules\/.+\.mdc?)$/i,
];
const SKILL = /(?:^|\/)\.(?:claude|agents|codex|cursor|github|opencode)\/skills\/.+\/SKILL\.md$/i;
const CONTRIBUTING = /^(?:\.github\/|docs\/)?CONTRIBUTING(?:\.(?:md|rst|txt|adoc))?$/i;
/** Git lists only files, so a path of this form is a link to a folder. */
const FOLDER_LINK = /(?:^|\/)\.(?:claude|agents|codex|cursor|github|opencode)(?:\/(?:skills|rules)(?:\/[^/.]+)?)?$/;
const THIRD_PARTY = /(?:^|\/)(?:node_modules|vendor|third[_-]party)\//;
const CODE = /^```[\s\S]*?^```|`[^`\n]*`/gm;
/** Claude Code's `@docs/style.md`. */
const IMPORT = /(?<!\S)@(\S+)/g;

const MAX_FILES = 200;
const MAX_FILE_BYTES = 128 * 1024;
const MAX_IMPORT_DEPTH = 5;

export interface KnowledgeFile {
  path: string;
  /** Null when it is too long to be read. */
  text: string | null;
}

export interface InstructionFile extends KnowledgeFile {
  /** What it is about, ending in `/`; empty for the whole repository. */
  folder: string;
}

export interface KnowledgeFiles {
  /** Those nearest to the root come first. */
  instructions: InstructionFile[];
  /** `foundAt` differs from `path` behind a link to a folder. */
  skills: (KnowledgeFile & { foundAt: string })[];
  contributing: string | undefined;
}

/** What a commit holds for agents to read, whichever CLI it was written for. */
export async function readKnowledgeFiles(history: History, commit: string): Promise<KnowledgeFiles> {
  const paths = await history.listPaths(commit);
  const read = (wanted: string[]) => readTexts(history, commit, wanted);
  const entries = paths.map((path) => ({ foundAt: path, path }));
  for (const [link, target] of await read(paths.filter((path) => FOLDER_LINK.test(path)))) {
    const folder = posix.join(posix.dirname(link), target ?? '', '/');
    for (const path of paths) {
      if (path.startsWith(folder)) entries.push({ foundAt: `${link}/${path.slice(folder.length)}`, path });
    }
  }
  const own = entries.filter(({ foundAt }) => /\.(mdc?|cursorrules)$/i.test(foundAt) && !THIRD_PARTY.test(foundAt));
  const skills = own.filter(({ foundAt }) => SKILL.test(foundAt)).slice(0, MAX_FILES);
  const found = own.flatMap(({ foundAt, path }) => {
    const folder = INSTRUCTIONS.map((pattern) => pattern.exec(foundAt)?.[1]).find((match) => match !== undefined);
    return folder === undefined ? [] : { path, folder };
  });
  const [instructions, skillTexts] = await Promise.all([
    withImports(found.sort(rootFirst), new Set(paths), read),
    read(skills.map(({ path }) => path)),
  ]);
  return {
    instructions: instructions.sort(rootFirst),
    skills: skills.map((skill) => ({ ...skill, text: skillTexts.get(skill.path) ?? null })),
    contributing: paths.find((path) => CONTRIBUTING.test(path)),
  };
}

const depthOf = (path: string) => path.split('/').length;
const rootFirst = (a: Omit<InstructionFile, 'text'>, b: Omit<InstructionFile, 'text'>) =>
  depthOf(a.folder) - depthOf(b.folder) || depthOf(a.path) - depthOf(b.path);

/** The files with all that they import or link to, each once. One that does nothing else is left out. */
async function withImports(
  found: Omit<InstructionFile, 'text'>[],
  paths: Set<string>,
  read: (paths: string[]) => Promise<Map<string, string | null>>,
): Promise<InstructionFile[]> {
  const files: InstructionFile[] = [];
  const seen = new Set<string>();
  let due = found;
  for (let depth = 0; depth <= MAX_IMPORT_DEPTH; depth++) {
    const fresh = due.filter(({ path }) => !seen.has(path) && seen.add(path));
    const texts = await read(fresh.map(({ path }) => path));
    due = fresh.flatMap(({ path, folder }) => {
      const text = texts.get(path) ?? null;
      const existing = (names: string[]) =>
        names.map((name) => posix.join(posix.dirname(path), name)).filter((target) => paths.has(target));
      // A link's content is its target's path.
      const linked = text ? existing([text.replace(/^@/, '')]) : [];
      if (linked.length === 0) files.push({ path, folder, text });
      const names = [...(text ?? '').replace(CODE, '').matchAll(IMPORT)].map(([, name = '']) => name);
      const imported = existing(names.map((name) => name.replace(/[.,;:)]$/, '')));
      return [...linked, ...imported].map((target) => ({ path: target, folder }));
    });
  }
  return files;
}

async function readTexts(history: History, commit: string, paths: string[]): Promise<Map<string, string | null>> {
  if (paths.length === 0) return new Map();
  const listed = await history.listFiles(commit, paths.slice(0, MAX_FILES));
  const files = listed.filter(({ size }) => size <= MAX_FILE_BYTES);
  const contents = await history.readBlobs(files.map(({ blob }) => blob));
  return new Map(
    files.map(({ path, blob }) => {
      const text = new TextDecoder().decode(contents.get(blob));
      return [path, text.includes('\0') ? null : normalizeText(text)];
    }),
  );
}

export const normalizeText = (text: string) => text.replace(/\r\n?/g, '\n').trim();
