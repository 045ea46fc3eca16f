import { useState } from 'react';
import { api, useOperation } from '../../api';
import type { OutputOf } from '../../contract';
import { type AgentAccount, type AgentTypeInfo, REDACTED } from '../../contract';
import { Checkbox, Form, type FormValues, Loaded, Select, TextArea, TextField, useToast } from '../../ui';
import { parseVariables, variablesText } from './variables';

export type ListedAgent = OutputOf<'listAgents'>['agents'][number];

function readAgent(values: FormValues, agent: AgentAccount | undefined) {
  // A blank field clears what an agent has, and leaves a new agent its type's default.
  const text = (name: string) => values.optional(name) ?? (agent ? null : undefined);
  return {
    command: text('command'),
    // The field never shows the stored key, so there a blank keeps it.
    providerKey: values.optional('providerKey') ?? (values.flag('removeProviderKey') ? null : undefined),
    providerUrl: text('providerUrl'),
    defaultModel: text('defaultModel'),
    fallbackAgent: text('fallbackAgent'),
    configPath: text('configPath'),
    dockerImage: text('dockerImage'),
    supportedModels: values.optional('supportedModels') || agent ? values.list('supportedModels') : undefined,
    envVars: parseVariables(values.text('envVars')),
    enabled: values.flag('enabled'),
    default: values.flag('default'),
  };
}

function Advanced({ agent, type }: { agent?: AgentAccount; type?: AgentTypeInfo }) {
  const field = (name: 'providerUrl' | 'fallbackAgent' | 'configPath' | 'dockerImage') => ({
    name,
    defaultValue: agent?.[name] ?? '',
  });
  return (
    <details className="disclosure">
      <summary>More options</summary>
      <div className="stack">
        <TextArea
          label="Environment variables"
          name="envVars"
          className="mono"
          rows={3}
          spellCheck={false}
          defaultValue={variablesText(agent?.envVars ?? {})}
          hint={`One NAME=value a line, without quotes. The agent can read them, except a provider's key. ${REDACTED} keeps a stored value.`}
        />
        {type?.takesKey && (
          <TextField label="Provider URL" hint="For a proxy or a model of your own." {...field('providerUrl')} />
        )}
        <TextField
          label="Models"
          name="supportedModels"
          hint="Separated by commas."
          defaultValue={agent?.supportedModels.join(', ')}
        />
        <TextField label="Fallback agent" hint="Takes over at a usage limit." {...field('fallbackAgent')} />
        {type?.canLogIn && <TextField label="Login folder" hint="On the service's machine." {...field('configPath')} />}
        <TextField label="Docker image" {...field('dockerImage')} />
      </div>
    </details>
  );
}

function Fields({ agent, types }: { agent?: ListedAgent; types: AgentTypeInfo[] }) {
  const [type, setType] = useState(agent ? types.find(({ name }) => name === agent.type) : types[0]);
  const toast = useToast();
  async function save(values: FormValues, revision: string | undefined) {
    const { warnings } = await (agent
      ? api.updateAgent({ alias: agent.alias, revision, ...readAgent(values, agent) })
      : api.addAgent({ alias: values.text('alias').trim(), type: values.text('type'), ...readAgent(values, agent) }));
    if (warnings.length > 0) toast(`Saved. ${warnings.join(' ')}`, 'warning');
  }
  return (
    <Form revision={agent?.revision} onSubmit={save} submitLabel="Save agent">
      {!agent && (
        <div className="grid">
          <Select
            label="Type"
            name="type"
            options={types.map(({ name, title }) => ({ value: name, label: title }))}
            onChange={(event) => setType(types[event.target.selectedIndex])}
          />
          <TextField label="Alias" name="alias" required placeholder={`${type?.name}-team`} />
        </div>
      )}
      {type?.takesCommand && (
        <TextArea
          label="Shell line"
          name="command"
          className="mono"
          required
          spellCheck={false}
          defaultValue={agent?.command ?? ''}
          hint={`Runs in the sandbox, ${type.name === 'acp' ? 'and must start the agent in its ACP mode' : 'with the prompt on standard input'}.`}
        />
      )}
      {type?.takesKey && (
        <TextField
          label="API key"
          name="providerKey"
          type="password"
          autoComplete="new-password"
          placeholder={agent?.providerKey ? 'Leave empty to keep the stored key' : undefined}
          hint={`It never enters the sandbox.${type.canLogIn ? ' For a subscription, leave it empty and log in afterwards.' : ''}`}
        />
      )}
      {agent?.providerKey && <Checkbox label="Remove the stored key" name="removeProviderKey" />}
      <TextField
        label="Default model"
        name="defaultModel"
        defaultValue={agent?.defaultModel ?? ''}
        placeholder="The agent's own"
      />
      <div className="stack tight">
        <Checkbox label="Enabled" name="enabled" defaultChecked={agent?.enabled ?? true} />
        <Checkbox label="Use it when a task names no agent" name="default" defaultChecked={agent?.default} />
      </div>
      <Advanced agent={agent} type={type} />
    </Form>
  );
}

export function AgentForm({ agent }: { agent?: ListedAgent }) {
  const query = useOperation('listAgentTypes', {}, { live: false });
  return <Loaded query={query}>{({ types }) => <Fields agent={agent} types={types} />}</Loaded>;
}
