import { Check, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, useOperation } from '../../api';
import { ActionButton, Card, LinkButton, Notice, Page } from '../../ui';
import { AddAgent, AgentTable } from '../agents/agents-page';
import { AddRepository } from '../repositories/add-repository';
import { Checks } from '../repositories/checks';
import { useOpenTask } from '../tasks/task-actions';
import { shortName } from '../tasks/task-parts';
import { Forges } from './forges';
import { LiveCheck } from './live-check';

function Step({ number, isDone, children }: { number: number; isDone: boolean | undefined; children: ReactNode }) {
  return (
    <li className="step">
      <span className="step-mark" data-done={isDone} role="img" aria-label={`Step ${number}${isDone ? ', done' : ''}`}>
        {isDone ? <Check /> : number}
      </span>
      {children}
    </li>
  );
}

export function SetupPage() {
  const open = useOpenTask();
  const forges = useOperation('listForges', {}, { live: false }).data?.forges;
  const agents = useOperation('listAgentChoices', {}, { live: false }).data?.agents;
  const repositories = useOperation('listRepositories', {}, { live: false }).data?.repositories ?? [];
  const newest = repositories.toSorted((one, other) => one.addedAt.localeCompare(other.addedAt)).at(-1);
  const sample = (
    <ActionButton variant="primary" icon={Play} action={() => api.runSample({}).then(open)}>
      Try the sample
    </ActionButton>
  );
  return (
    <Page
      title="Welcome to Pullwright"
      description="Three steps, and a labelled issue comes back as a pull request."
      narrow
    >
      <Notice actions={sample}>
        <strong>See it work first.</strong> A scripted agent fixes a small sample repository. It needs no account and
        costs nothing.
      </Notice>
      <ol className="steps stack">
        <Step number={1} isDone={forges?.some((forge) => forge.credentials)}>
          <Card title="Connect a forge" description="Where your issues and pull requests are.">
            <Forges />
          </Card>
        </Step>
        <Step number={2} isDone={agents?.some((agent) => !agent.problem)}>
          <Card
            title="Add an agent and log it in"
            description="One that is ready is enough."
            actions={<AddAgent />}
            flush
          >
            <AgentTable />
          </Card>
        </Step>
        <Step number={3} isDone={repositories.length > 0}>
          <Card
            title="Pick a repository"
            description="On your forge, or a folder on this machine."
            actions={<AddRepository staysOnPage />}
          >
            {repositories.length === 0 ? (
              <p className="muted">None is watched yet.</p>
            ) : (
              <div className="row spread">
                <p>
                  Watching {repositories.map(({ name }) => shortName(name)).join(', ')}. Label an issue <code>AI</code>,
                  or:
                </p>
                <LinkButton variant="primary" to="/tasks/new">
                  Start a task
                </LinkButton>
              </div>
            )}
          </Card>
        </Step>
      </ol>
      {newest && <Checks repository={newest.id} />}
      {forges?.some((forge) => forge.credentials) && (
        <LiveCheck agents={agents?.filter((agent) => !agent.problem).map(({ alias }) => alias) ?? []} />
      )}
    </Page>
  );
}
