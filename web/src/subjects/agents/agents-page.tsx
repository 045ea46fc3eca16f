import { Bot, Pencil, Plus, Trash2 } from 'lucide-react';
import { api, useOperation } from '../../api';
import type { AgentAccount } from '../../contract';
import { forBrowser } from '../../contract';
import { ActionButton, Badge, Card, DialogButton, Empty, Loaded, Message, Page, Table } from '../../ui';
import type { ListedAgent } from './agent-form';
import { AgentForm } from './agent-form';
import { Login } from './login';

export function AddAgent({ variant }: { variant?: 'primary' }) {
  return (
    <DialogButton variant={variant} icon={Plus} title="Add an agent" content={<AgentForm />}>
      Add agent
    </DialogButton>
  );
}

function Status({ agent }: { agent: AgentAccount }) {
  const choice = useOperation('listAgentChoices', {}, { live: false }).data?.agents.find(
    ({ alias }) => alias === agent.alias,
  );
  if (!agent.enabled) return <Badge>Disabled</Badge>;
  if (!choice) return null;
  if (!choice.problem) return <Badge tone="success">Ready</Badge>;
  return (
    <>
      <Badge tone="warning">Not ready</Badge>
      <p className="hint">
        <Message>{forBrowser(choice.problem)}</Message>
      </p>
    </>
  );
}

function Actions({ agent, canLogIn }: { agent: ListedAgent; canLogIn: boolean | undefined }) {
  const { alias } = agent;
  return (
    <>
      {canLogIn && (
        <DialogButton
          title={`Log ${alias} in`}
          wide
          content={<Login agentId={agent.id} />}
          aria-label={`Log in: ${alias}`}
        >
          Log in
        </DialogButton>
      )}
      <DialogButton
        variant="quiet"
        icon={Pencil}
        aria-label={`Edit ${alias}`}
        title={`Edit ${alias}`}
        content={<AgentForm agent={agent} />}
      />
      {!agent.discovered && (
        <ActionButton
          variant="quiet"
          icon={Trash2}
          aria-label={`Remove ${alias}`}
          action={() => api.removeAgent({ alias })}
          confirm={{
            title: `Remove ${alias}?`,
            body: 'Its key and variables are forgotten. Its tasks stay.',
            label: 'Remove agent',
          }}
        />
      )}
    </>
  );
}

export function AgentTable() {
  const query = useOperation('listAgents', {}, { live: false });
  const types = useOperation('listAgentTypes', {}, { live: false }).data?.types;
  const typeOf = (agent: AgentAccount) => types?.find(({ name }) => name === agent.type);
  const name = (agent: AgentAccount) => (
    <>
      <div className="row">
        <strong>{agent.alias}</strong>
        {agent.default && <Badge tone="active">Default</Badge>}
        {agent.unmetered && <Badge tone="warning">Unmetered</Badge>}
      </div>
      <p className="hint">
        {[typeOf(agent)?.title, agent.defaultModel, agent.discovered && 'found on this machine']
          .filter(Boolean)
          .join(' · ')}
      </p>
    </>
  );
  return (
    <Loaded query={query}>
      {({ agents }) => (
        <div className="agent-table">
          <Table
            label="Agents"
            rows={agents}
            rowKey={(agent) => agent.id}
            empty={
              <Empty icon={Bot} title="No agent yet">
                Add a coding agent, then give it an API key or log it in with your subscription.
              </Empty>
            }
            columns={[
              { header: 'Agent', cell: name },
              { header: 'Status', cell: (agent) => <Status agent={agent} /> },
              {
                header: 'Actions',
                kind: 'actions',
                cell: (agent) => <Actions agent={agent} canLogIn={typeOf(agent)?.canLogIn} />,
              },
            ]}
          />
        </div>
      )}
    </Loaded>
  );
}

export function AgentsPage() {
  return (
    <Page
      title="Agents"
      description="The coding agents that do the work, each with its own key or login."
      actions={<AddAgent variant="primary" />}
    >
      <Card flush>
        <AgentTable />
      </Card>
    </Page>
  );
}
