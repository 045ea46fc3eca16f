import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { PullwrightError, SKILL_LIMITS } from '../../../contract/index.js';
import { EntryCheck, MANIFEST, type SkillFile } from './files.js';

const BLOCK = 512;
/** A header and padding for each entry, and the padding at the end. */
const MAX_TAR = SKILL_LIMITS.expandedBytes + SKILL_LIMITS.entries * 2 * BLOCK + 32 * BLOCK;

/** Without the variable, macOS adds a file of attributes for each file. */
const packing = (options = '') =>
  `pack it with \`COPYFILE_DISABLE=1 tar --format=ustar --exclude=.git ${options}-czf skill.tar.gz -C FOLDER .\`.`;

/** The files of a tar or tar.gz archive, from the folder that holds SKILL.md. Nothing is written or run. */
export async function readArchive(archive: Buffer): Promise<SkillFile[]> {
  const check = new EntryCheck(packing());
  if (archive.length > SKILL_LIMITS.archiveBytes) throw check.tooLarge('is an archive of more than 5 MiB');
  try {
    const isGzip = archive[0] === 0x1f && archive[1] === 0x8b;
    const tar = isGzip ? await promisify(gunzip)(archive, { maxOutputLength: MAX_TAR }) : archive;
    return unwrap(await readEntries(tar, check), check);
  } catch (error) {
    if (error instanceof PullwrightError) throw error;
    if (Object(error).code === 'ERR_BUFFER_TOO_LARGE') throw check.tooLarge('expands to more than 4 MiB');
    throw check.refusal('is not a whole tar or tar.gz archive');
  }
}

async function readEntries(tar: Buffer, check: EntryCheck): Promise<SkillFile[]> {
  const extended = () => check.refusal('has extension headers, which long names and the pax format need');
  const files: SkillFile[] = [];
  const entries = extract();
  let offset = 0;
  entries.end(tar);
  for await (const entry of entries) {
    const { name, type, size = 0, mode = 0 } = entry.header;
    // The library applies extension headers silently: they show as a gap before the entry.
    if (Object(entry).offset !== offset) throw extended();
    if (type === 'symlink' || type === 'link') {
      const remedy = `replace it with a copy, or with GNU tar ${packing('--dereference --hard-dereference ')}`;
      throw new PullwrightError('invalid_input', `The skill has the link ${name}; ${remedy}`);
    }
    const isFile = type === 'file';
    if (!(isFile || (type === 'directory' && size === 0)) || !(size >= 0)) {
      throw check.refusal(`has ${name}, which is neither a file nor a folder, so remove it`);
    }
    const path = check.add(name, isFile, size);
    const content = await buffer(entry);
    if (isFile) files.push({ path, executable: (mode & 0o100) !== 0, content });
    offset += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
  const rest = tar.subarray(offset);
  if (rest.some((byte) => byte !== 0)) throw extended();
  if (rest.length < 2 * BLOCK) throw check.refusal('is not a whole tar or tar.gz archive');
  return files;
}

function unwrap(files: SkillFile[], check: EntryCheck): SkillFile[] {
  const wrapper = `${files[0]?.path.split('/')[0]}/`;
  const wrapped = files.every(({ path }) => path.startsWith(wrapper));
  const inside = wrapped ? files.map((file) => ({ ...file, path: file.path.slice(wrapper.length) })) : files;
  if (inside.some(({ path }) => path === MANIFEST)) return inside;
  throw check.refusal(`has no ${MANIFEST}, in exactly those letters, at its root or in one wrapping folder`);
}
