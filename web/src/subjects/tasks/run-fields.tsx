import { useId, useState } from 'react';
import { useOperation } from '../../api';
import type { TaskSummary } from '../../contract';
import { forBrowser } from '../../contract';
import { type FormValues, Notice, Select, TextField } from '../../ui';

function CapField() {
  return (
    <TextField
      label="Spend cap (USD)"
      name="maxCostUsd"
      type="number"
      min={0.01}
      step={0.01}
      placeholder="The usual cap"
    />
  );
}

/** Agent, model and cap. Each left alone is the service's choice. */
export function RunFields({ before }: { before?: Pick<TaskSummary, 'agent' | 'model'> }) {
  const agents = useOperation('listAgentChoices', {}, { live: false }).data?.agents ?? [];
  const [alias, setAlias] = useState('');
  const agent = agents.find((agent) => (alias || before ? agent.alias === (alias || before?.agent) : agent.default));
  const models = useId();
  return (
    <>
      <div className="grid">
        <Select
          label="Agent"
          name="agent"
          options={[{ value: '', label: before ? 'As before' : 'Default' }, ...agents.map((agent) => agent.alias)]}
          onChange={(event) => setAlias(event.target.value)}
        />
        <TextField
          key={alias}
          label="Model"
          name="model"
          list={models}
          placeholder={(alias ? null : before?.model) ?? agent?.defaultModel ?? "The agent's own"}
        />
        <CapField />
      </div>
      <datalist id={models}>
        {agent?.supportedModels.map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
      {agent?.problem && <Notice tone="warning">{forBrowser(agent.problem)}</Notice>}
    </>
  );
}

export function readRunFields(values: FormValues) {
  return { agent: values.optional('agent'), model: values.optional('model'), maxCostUsd: values.number('maxCostUsd') };
}
