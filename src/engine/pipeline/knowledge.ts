import { type InstructionFile, type KnowledgeFiles, normalizeText } from './knowledge-files.js';

/** Every request pays for these again, so what does not fit is only named. */
const MAX_CHARS = { root: 128 * 1024, folders: 24 * 1024 };
const MAX_NAMED_FILES = 100;
const MAX_DESCRIPTION_CHARS = 1024;
const FRONT_MATTER = /^---[ \t]*\n([\s\S]*?)\n---/;

interface Reader {
  /** The text of the workflow's `instructions`. */
  instructions: string | null;
  /** The CLI lists the skills in these folders itself. */
  skillFolders: string[];
}

/** What the repository tells agents, as one text in which nothing comes twice. Null if it tells them nothing. */
export async function describeKnowledge(files: KnowledgeFiles, { instructions, skillFolders }: Reader) {
  const ofWorkflow = normalizeText(instructions ?? '');
  const { quoted, named } = withinLimits(distinct(files.instructions, ofWorkflow));
  const isListedByCli = ({ foundAt }: { foundAt: string }) => skillFolders.some((dir) => foundAt.startsWith(`${dir}/`));
  const listedByCli = new Set(files.skills.filter(isListedByCli).map(({ text }) => text));
  const skills = files.skills.filter(({ text }, index, all) => {
    return !listedByCli.has(text) && (text === null || all.findIndex((other) => other.text === text) === index);
  });
  const skillLines = await Promise.all(skills.map(async ({ path, text }) => `${path}${await descriptionOf(text)}`));
  const parts = [
    ofWorkflow,
    quoted.some(({ folder, text }) => folder || FRONT_MATTER.test(text ?? '')) &&
      'A file that names a folder, paths or globs applies only to those. Where two disagree, the narrower one holds.',
    ...quoted.map((file) => `### ${titleOf(file)}\n\n${file.text}`),
    list('More instructions', 'Read each one before you work on what it covers.', named.map(titleOf)),
    list(
      'Skills',
      "When one fits the work, read its file and follow it. Paths in it start at that file's folder.",
      skillLines,
    ),
    files.contributing && `${files.contributing} says how to contribute: follow its conventions for code and tests.`,
  ];
  return parts.filter(Boolean).join('\n\n') || null;
}

const titleOf = ({ path, folder }: InstructionFile) => (folder ? `${path} (for ${folder})` : path);

function list(title: string, advice: string, lines: string[]): string | false {
  const shown = lines.slice(0, MAX_NAMED_FILES).map((line) => `- ${line}`);
  if (lines.length > shown.length) shown.push(`- and ${lines.length - shown.length} more in the repository`);
  return lines.length > 0 && `### ${title}\n\n${advice}\n\n${shown.join('\n')}`;
}

/** A copy of a text is dropped. If it is for another folder, it still has to say so. */
function distinct(files: InstructionFile[], ofWorkflow: string): InstructionFile[] {
  const firsts = new Map([[ofWorkflow, { path: '', folder: '' }]]);
  return files.flatMap((file) => {
    if (file.text === null) return file;
    const first = firsts.get(file.text);
    if (file.text === '' || (first && file.folder.startsWith(first.folder))) return [];
    if (first) return { ...file, text: `The same as ${first.path}.` };
    firsts.set(file.text, file);
    return file;
  });
}

function withinLimits(files: InstructionFile[]): { quoted: InstructionFile[]; named: InstructionFile[] } {
  const left = { ...MAX_CHARS };
  const [quoted, named]: [InstructionFile[], InstructionFile[]] = [[], []];
  for (const file of files) {
    const isScoped = /^(paths|globs|applyTo):\s*\S/m.test(FRONT_MATTER.exec(file.text ?? '')?.[1] ?? '');
    const share = file.folder || isScoped ? 'folders' : 'root';
    const size = file.text?.length ?? Number.POSITIVE_INFINITY;
    if (size > left[share]) named.push(file);
    else {
      left[share] -= size;
      quoted.push(file);
    }
  }
  return { quoted, named };
}

async function descriptionOf(skill: string | null): Promise<string> {
  const header = FRONT_MATTER.exec(skill ?? '')?.[1] ?? '';
  const document = (await import('yaml')).parseDocument(header);
  // The CLIs take a description with a bare colon in it, which YAML does not.
  const value = document.errors.length > 0 ? /^description:(.*)$/m.exec(header)?.[1] : document.get('description');
  return typeof value === 'string' ? `: ${value.replace(/\s+/g, ' ').trim().slice(0, MAX_DESCRIPTION_CHARS)}` : '';
}
