import { BookOpen, FolderGit2, Trash2, Upload } from 'lucide-react';
import { api, useOperation } from '../../api';
import { describeSkillSource, PullwrightError, SKILL_LIMITS, type SkillBundle } from '../../contract';
import {
  ActionButton,
  DialogButton,
  Empty,
  Form,
  type FormValues,
  Loaded,
  Select,
  Table,
  TextField,
  Time,
} from '../../ui';
import { Actor } from './actor';

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '');
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

async function upload({ data }: FormValues) {
  const file = data.get('archive') as File;
  if (file.size > SKILL_LIMITS.archiveBytes) {
    throw new PullwrightError('too_large', 'The archive is larger than 5 MiB; take out what the skill does not need.');
  }
  return api.importSkillArchive({ archive: await base64Of(file), fileName: file.name });
}

function ArchiveImport() {
  const hint = "A tar or tar.gz of the skill's folder, with SKILL.md: up to 5 MiB, 4 MiB expanded and 256 entries.";
  return (
    <Form onSubmit={upload} submitLabel="Import" done="Imported the skill">
      <TextField label="Archive" name="archive" type="file" required hint={hint} />
    </Form>
  );
}

function RepositoryImport() {
  const send = (values: FormValues) =>
    api.importSkillFromRepository({
      repository: values.text('repository'),
      commit: values.text('commit'),
      directory: values.optional('directory'),
    });
  return (
    <Loaded query={useOperation('listRepositories', {}, { live: false })}>
      {({ repositories }) => (
        <Form onSubmit={send} submitLabel="Import" done="Imported the skill">
          <Select
            label="Repository"
            name="repository"
            required
            options={repositories.map(({ id, name }) => ({ value: id, label: name }))}
          />
          <TextField label="Commit" name="commit" required hint="All 40 characters. Branches and tags are refused." />
          <TextField
            label="Folder"
            name="directory"
            placeholder="skills/review"
            hint="The one with SKILL.md; empty for the root."
          />
        </Form>
      )}
    </Loaded>
  );
}

function About({ skill }: { skill: SkillBundle }) {
  return (
    <div>
      <strong>{skill.name}</strong>
      <p>{skill.description}</p>
      {skill.requirements.length > 0 && <p className="hint">Requires: {skill.requirements.join('; ')}</p>}
      <p className="hint extension-digest">From {describeSkillSource(skill)}</p>
      <p className="hint mono extension-digest">SHA-256 {skill.digest}</p>
    </div>
  );
}

export function Skills() {
  const query = useOperation('listSkills', {}, { live: false });
  return (
    <>
      <div className="row spread">
        <h3>Skills</h3>
        <div className="row">
          <DialogButton icon={Upload} title="Import a skill from an archive" content={<ArchiveImport />}>
            Import archive
          </DialogButton>
          <DialogButton icon={FolderGit2} title="Import a skill from a repository" content={<RepositoryImport />}>
            Import from repository
          </DialogButton>
        </div>
      </div>
      <Loaded query={query}>
        {({ skills }) => (
          <Table
            label="Skills"
            rows={skills}
            rowKey={({ id }) => id}
            empty={<Empty icon={BookOpen} title="No skills yet" />}
            columns={[
              { header: 'Skill', cell: (skill) => <About skill={skill} /> },
              {
                header: 'Imported',
                cell: ({ createdAt, actorId }) => (
                  <span>
                    <Time at={createdAt} /> by <Actor id={actorId} />
                  </span>
                ),
              },
              {
                header: 'Actions',
                kind: 'actions',
                cell: ({ id, name }) => (
                  <ActionButton
                    variant="quiet"
                    icon={Trash2}
                    aria-label={`Delete the skill ${name}`}
                    action={() => api.removeSkill({ id })}
                    confirm={{
                      title: `Delete ${name}?`,
                      body: 'A skill that a profile has cannot be deleted.',
                      label: 'Delete',
                    }}
                  />
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}
