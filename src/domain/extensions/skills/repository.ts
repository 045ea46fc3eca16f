import type { Mirror } from '../../../adapters/git/index.js';
import { PullwrightError } from '../../../contract/index.js';
import { EntryCheck, MANIFEST, namesOf, type SkillFile } from './files.js';

const PLAIN = '100644';
const EXECUTABLE = '100755';

/** The files under a folder of one commit, by the rules of an archive. */
export async function readFolder(mirror: Mirror, commit: string, written: string) {
  const folder = namesOf(written)?.join('/');
  if (folder === undefined) {
    throw new PullwrightError('invalid_input', `${written} is not inside the repository; give a path from its root.`);
  }
  if (!(await mirror.fetchCommit(commit))) {
    throw new PullwrightError('invalid_input', `The repository has no commit ${commit}; give the id of a pushed one.`);
  }
  const prefix = folder && `${folder}/`;
  const check = new EntryCheck('commit that, and import the new commit.');
  const entries = (await mirror.listFolder(commit, folder)).map(({ path, mode, size }) => {
    if (mode !== PLAIN && mode !== EXECUTABLE)
      throw check.refusal(`has the link or submodule ${path}, so replace it with a copy`);
    return { path: check.add(path.slice(prefix.length), true, size), executable: mode === EXECUTABLE, size };
  });
  if (!entries.some(({ path }) => path === MANIFEST)) {
    throw new PullwrightError('invalid_input', `That commit has no ${prefix}${MANIFEST}; name the skill's folder.`);
  }
  const files: SkillFile[] = [];
  for (const { path, executable, size } of entries) {
    const content = await mirror.readFile(commit, prefix + path, size);
    if (!content) throw check.refusal(`has ${path}, which cannot be read, so rename it`);
    files.push({ path, executable, content });
  }
  return { directory: folder || '.', files };
}
