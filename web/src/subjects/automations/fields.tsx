import { useOperation } from '../../api';
import {
  AUTOMATION_LIMITS,
  type AutomationDefinition,
  autonomies,
  capabilities,
  type Repository,
} from '../../contract';
import { Checkbox, type FormValues, Select, TextArea, TextField } from '../../ui';
import { Group } from '../extensions/group';
import { autonomyLabels } from './parts';
import { ProfileFields, readProfile } from './profile-fields';

async function readFile(file: File) {
  if (file.size <= AUTOMATION_LIMITS.fileLength) return { name: file.name, content: await file.text() };
  throw new Error(`${file.name} is larger than ${AUTOMATION_LIMITS.fileLength / 1024} KB; shorten it.`);
}

export async function readAutomation(values: FormValues, before: AutomationDefinition) {
  const chosen = values.data.getAll('inputFiles').filter((file): file is File => file instanceof File && !!file.name);
  const added = await Promise.all(chosen.map(readFile));
  const kept = before.inputFiles.filter(
    ({ name }) => values.all('keptFiles').includes(name) && !added.some((file) => file.name === name),
  );
  return {
    name: values.text('name'),
    prompt: values.text('prompt'),
    repositories: values.all('repositories'),
    schedule: values.optional('schedule') ?? null,
    autonomy: autonomies.find((each) => each === values.text('autonomy')),
    agent: values.optional('agent') ?? null,
    model: values.optional('model') ?? null,
    maxCostUsd: values.number('maxCostUsd') ?? null,
    earlierReports: values.number('earlierReports') ?? 0,
    capabilities: capabilities.filter((each) => values.all('capabilities').includes(each)),
    inputFiles: [...kept, ...added],
    ...readProfile(values),
  };
}

function AgentFields({ before: { agent, model, maxCostUsd } }: { before: AutomationDefinition }) {
  const known = useOperation('listAgentChoices', {}, { live: false }).data?.agents ?? [];
  const aliases = new Set([...(agent ? [agent] : []), ...known.map(({ alias }) => alias)]);
  return (
    <div className="grid">
      <Select
        label="Agent"
        name="agent"
        defaultValue={agent ?? ''}
        options={[{ value: '', label: 'Default' }, ...aliases]}
      />
      <TextField label="Model" name="model" defaultValue={model ?? ''} placeholder="The agent's own" />
      <TextField
        label="Cap per task (USD)"
        name="maxCostUsd"
        type="number"
        min={0.01}
        step="any"
        defaultValue={maxCostUsd ?? ''}
        placeholder="The usual cap"
      />
    </div>
  );
}

export function AutomationFields({
  before,
  repositories,
}: {
  before: AutomationDefinition;
  repositories: Repository[];
}) {
  const capability = (value: (typeof capabilities)[number]) => ({
    name: 'capabilities',
    value,
    defaultChecked: before.capabilities.includes(value),
  });
  return (
    <>
      <TextField label="Name" name="name" defaultValue={before.name} required />
      <TextArea
        label="Prompt"
        name="prompt"
        rows={6}
        defaultValue={before.prompt}
        placeholder="Which pages of the docs no longer match the code?"
        hint="Everyone who sees a repository can read the run's task there, with its report."
        required
      />
      <Group title="Repositories">
        {repositories.map(({ id, name }) => (
          <Checkbox
            key={id}
            label={name}
            name="repositories"
            value={id}
            defaultChecked={
              before.repositories.length > 0 ? before.repositories.includes(id) : repositories.length === 1
            }
          />
        ))}
      </Group>
      <div className="grid">
        <TextField
          label="Schedule"
          name="schedule"
          defaultValue={before.schedule ?? ''}
          placeholder="On demand"
          hint="Cron, in UTC: 0 6 * * 1-5 is weekdays at 06:00."
        />
        <Select
          label="Autonomy"
          name="autonomy"
          defaultValue={before.autonomy}
          options={autonomies.map((value) => ({ value, label: autonomyLabels[value] }))}
          hint="Acting starts tasks and drafts plans. It needs Claude Code or Codex."
        />
      </div>
      <AgentFields before={before} />
      <Group title="What the agent gets, beside the repository">
        <Checkbox label="The web, as far as any task may reach it" {...capability('web')} />
        <Checkbox label="The repository's tasks, plans and goals, to read" {...capability('propr_mcp')} />
        {before.inputFiles.map(({ name }) => (
          <Checkbox key={name} label={`The file ${name}`} name="keptFiles" value={name} defaultChecked />
        ))}
      </Group>
      <div className="grid">
        <TextField label="Add text files" name="inputFiles" type="file" multiple />
        <TextField
          label="Earlier reports to show it"
          name="earlierReports"
          type="number"
          min={0}
          max={AUTOMATION_LIMITS.earlierReports}
          defaultValue={before.earlierReports}
        />
      </div>
      <ProfileFields before={before} />
    </>
  );
}
