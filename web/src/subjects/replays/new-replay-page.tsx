import { useNavigate } from 'react-router';
import { api, useOperation } from '../../api';
import { REPLAY_LIMITS } from '../../contract';
import { Card, Checkbox, Form, type FormValues, Loaded, Page, Select, TextField } from '../../ui';

function readAgents(values: FormValues) {
  return [...values.all('agents'), ...values.list('models')].map((name) => {
    const [agent = '', ...model] = name.split(':');
    return { agent, model: model.join(':') || null };
  });
}

export function NewReplayPage() {
  const navigate = useNavigate();
  const query = useOperation('listRepositories', {}, { live: false });
  const agents = useOperation('listAgentChoices', {}, { live: false }).data?.agents ?? [];
  async function start(values: FormValues) {
    const { id } = await api.startReplay({
      repository: values.text('repository'),
      commits: values.number('commits'),
      agents: readAgents(values),
      maxCostUsd: values.number('maxCostUsd'),
    });
    await navigate(`/replays/${id}`);
  }
  return (
    <Page
      title="New replay"
      description="Nothing is published. With no agent it only finds the usable commits, which is free."
      back={{ to: '/replays', label: 'Replays' }}
      narrow
    >
      <Card>
        <Loaded query={query}>
          {({ repositories }) => (
            <Form submitLabel="Start replay" onSubmit={start}>
              <Select
                label="Repository"
                name="repository"
                required
                options={repositories.map(({ id, name }) => ({ value: id, label: name }))}
              />
              <TextField
                label="Commits to go back"
                name="commits"
                type="number"
                min={1}
                max={REPLAY_LIMITS.commits}
                defaultValue={REPLAY_LIMITS.defaultCommits}
              />
              <fieldset className="stack replay-agents">
                <legend>Agents</legend>
                {agents.map(({ alias }) => (
                  <Checkbox key={alias} label={alias} name="agents" value={alias} />
                ))}
              </fieldset>
              <TextField label="Other models" name="models" hint="As agent:model, with commas between." />
              <TextField
                label="Spend cap (USD)"
                name="maxCostUsd"
                type="number"
                min={0.01}
                step={0.01}
                placeholder="One task's cap"
                hint="For the whole replay. Only the request that reaches it can pass it."
              />
            </Form>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
