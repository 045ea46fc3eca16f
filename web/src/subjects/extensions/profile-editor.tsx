import { Plus } from 'lucide-react';
import { useRef, useState } from 'react';
import { api, useOperation } from '../../api';
import { describeSkillSource, type ExtensionProfile, type SkillBundle } from '../../contract';
import { Button, Checkbox, ErrorNotice, Form, type FormValues, TextField } from '../../ui';
import { Group } from './group';
import { Limitations } from './limitations';
import { readServer, type ServerDraft, ServerFields } from './server-fields';

interface Choice {
  value: string;
  label: string;
  hint?: string;
}

/** What is chosen stays listed when it is no longer offered: dropping it could widen a scope unasked. */
function Choices({ name, offered = [], chosen = [] }: { name: string; offered?: Choice[]; chosen?: string[] }) {
  const gone = chosen.filter((value) => !offered.some((choice) => choice.value === value));
  return [...offered, ...gone.map((value) => ({ value, label: value }))].map((choice) => (
    <Checkbox key={choice.value} name={name} defaultChecked={chosen.includes(choice.value)} {...choice} />
  ));
}

const skillValue = ({ id, digest }: Pick<SkillBundle, 'id' | 'digest'>) => `${id} ${digest}`;

function skillChoice(skill: SkillBundle): Choice {
  const requires = skill.requirements.length > 0 ? ` Requires: ${skill.requirements.join('; ')}.` : '';
  return {
    value: skillValue(skill),
    label: skill.name,
    hint: `From ${describeSkillSource(skill)}, digest ${skill.digest.slice(0, 12)}.${requires}`,
  };
}

export function ProfileEditor(props: { profile?: ExtensionProfile }) {
  const { profile } = props;
  const [drafts, setDrafts] = useState<ServerDraft[]>(
    profile?.servers.map((saved, key) => ({ key, kind: saved.kind, saved })) ?? [],
  );
  const nextKey = useRef(drafts.length);
  const types = useOperation('listAgentTypes', {}, { live: false }).data?.types;
  const agents = useOperation('listAgents', {}, { live: false }).data?.agents.filter(({ type }) =>
    types?.some(({ name, takesExtensions }) => name === type && takesExtensions),
  );
  const repositories = useOperation('listRepositories', {}, { live: false }).data?.repositories;
  const skills = useOperation('listSkills', {}, { live: false }).data?.skills;
  const catalog = useOperation('listExtensionCatalog', {}, { live: false });
  const entries = catalog.data?.entries ?? [];
  const add = (kind: ServerDraft['kind']) => setDrafts([...drafts, { key: nextKey.current++, kind }]);

  function save(values: FormValues, seen: number | undefined) {
    const input = {
      name: values.text('name'),
      enabled: values.flag('enabled'),
      agents: values.all('agents'),
      repositoryIds: values.all('repositoryIds'),
      servers: drafts.map((draft) => readServer(draft, values)),
      skills: values.all('skills').map((value) => {
        const [id = '', digest = ''] = value.split(' ');
        return { id, digest };
      }),
    };
    if (!profile) return api.createExtensionProfile(input);
    return api.saveExtensionProfile({ ...input, id: profile.profileId, revision: seen ?? profile.revision });
  }

  const revision = (profile?.revision ?? 0) + 1;
  return (
    <Form
      revision={props.profile?.revision}
      onSubmit={save}
      submitLabel={`Save revision ${revision}`}
      done={`Saved revision ${revision}`}
    >
      <TextField label="Name" name="name" required maxLength={100} defaultValue={profile?.name} />
      <Checkbox label="Enabled" name="enabled" defaultChecked={profile?.enabled ?? true} />
      <div className="grid">
        <Group title="Agents" hint="With none ticked, any Claude or Codex agent.">
          <Choices
            name="agents"
            offered={agents?.map(({ alias }) => ({ value: alias, label: alias }))}
            chosen={profile?.agents}
          />
        </Group>
        <Group title="Repositories" hint="With none ticked, all.">
          <Choices
            name="repositoryIds"
            offered={repositories?.map(({ id, name }) => ({ value: id, label: name }))}
            chosen={profile?.repositoryIds}
          />
        </Group>
      </div>
      {drafts.map((draft, index) => (
        <Group key={draft.key} title={`Server ${index + 1}`}>
          <ServerFields
            draft={draft}
            catalog={entries}
            onRemove={() => setDrafts(drafts.filter((other) => other !== draft))}
          />
        </Group>
      ))}
      {catalog.error && <ErrorNotice error={catalog.error} retry={catalog.refetch} />}
      <div className="row">
        <Button icon={Plus} onClick={() => add('https')}>
          Add HTTPS server
        </Button>
        {entries.length > 0 && (
          <Button icon={Plus} onClick={() => add('catalog')}>
            Add from catalog
          </Button>
        )}
      </div>
      <Group title="Skills" hint={skills?.length === 0 ? 'None is imported yet.' : undefined}>
        <Choices name="skills" offered={skills?.map(skillChoice)} chosen={profile?.skills.map(skillValue)} />
      </Group>
      <Limitations />
    </Form>
  );
}
