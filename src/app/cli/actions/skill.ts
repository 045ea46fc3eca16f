import { basename } from 'node:path';
import { describeSkillSource, PullwrightError, SKILL_LIMITS, type SkillBundle } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { repositoryReference } from '../input.js';
import { readSmallFile } from '../small-file.js';
import { type JsonOption, oneLine, show, table } from '../terminal.js';

interface ImportOptions extends JsonOption {
  repo?: string;
  commit?: string;
  dir?: string;
}

export async function importSkill(file: string | undefined, options: ImportOptions): Promise<void> {
  await show(options, await send(file, options), ({ name, id, digest, files, requirements }) =>
    [
      `Imported ${name} (${files} ${files === 1 ? 'file' : 'files'}). Add it to a profile's skills as:`,
      JSON.stringify({ id, digest }),
      ...requirements.map((requirement) => `It requires: ${requirement}`),
    ].join('\n'),
  );
}

async function send(file: string | undefined, { repo, commit, dir }: ImportOptions): Promise<SkillBundle> {
  const client = connect();
  if (file && !(repo || commit || dir)) {
    const ifFolder = `pack it first with \`tar -czf skill.tar.gz -C ${file} .\``;
    const archive = (await readSmallFile(file, SKILL_LIMITS.archiveBytes, ifFolder)).toString('base64');
    return client.importSkillArchive({ archive, fileName: basename(file) });
  }
  if (file || !repo || !commit) {
    throw new PullwrightError('invalid_input', 'A skill has one source; give an archive, or --repo with --commit.');
  }
  const repository = await repositoryReference(client, repo);
  return client.importSkillFromRepository({ repository, commit, directory: dir });
}

export async function remove(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().removeSkill({ id }), () => `Deleted the skill ${id}.`);
}

export async function list(options: JsonOption): Promise<void> {
  const { skills } = await connect().listSkills({});
  const row = (skill: SkillBundle) => [
    skill.id,
    skill.name,
    skill.digest.slice(0, 12),
    describeSkillSource(skill),
    oneLine(skill.description),
  ];
  await show(options, skills, () =>
    skills.length > 0
      ? table([['ID', 'NAME', 'DIGEST', 'SOURCE', 'DESCRIPTION'], ...skills.map(row)])
      : 'There are no skills; import one with `pullwright skill import FILE`.',
  );
}
