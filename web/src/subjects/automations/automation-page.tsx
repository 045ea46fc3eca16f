import { History, Pencil } from 'lucide-react';
import { Link, useNavigate, useParams } from 'react-router';
import { api, useCan, useOperation, usePages } from '../../api';
import type { Automation } from '../../contract';
import {
  ActionButton,
  Card,
  Empty,
  Facts,
  formatMoney,
  LinkButton,
  Loaded,
  LoadMore,
  Markdown,
  Page,
  Table,
  Time,
} from '../../ui';
import { ALL, autonomyLabels, REFRESH, RunBadge, RunNow, Schedule, triggerLabels } from './parts';
import { ChosenProfile } from './profile-fields';

function Controls({ automation: { id, name, schedule, enabled } }: { automation: Automation }) {
  const navigate = useNavigate();
  return (
    <>
      <RunNow id={id} variant="primary" />
      <LinkButton to={`/automations/${id}/edit`} icon={Pencil}>
        Edit
      </LinkButton>
      {schedule && (
        <ActionButton action={() => api.updateAutomation({ id, enabled: !enabled })}>
          {enabled ? 'Pause' : 'Resume'}
        </ActionButton>
      )}
      <ActionButton
        action={() => api.removeAutomation({ id }).then(() => navigate(ALL.to))}
        confirm={{
          title: `Delete ${name}?`,
          body: 'Its runs go too. Their tasks are stopped, and stay.',
          label: 'Delete',
        }}
      >
        Delete
      </ActionButton>
    </>
  );
}

function Runs({ id }: { id: number }) {
  const query = usePages('listAutomationRuns', { id });
  return (
    <Card title="Runs" flush>
      <Loaded query={query}>
        {({ pages }) => (
          <Table
            label="Runs"
            rows={pages.flatMap((page) => page.runs)}
            rowKey={(run) => run.id}
            columns={[
              {
                header: 'Run',
                cell: (run) => (
                  <div>
                    <Link className="title-link" to={`/automations/runs/${run.id}`}>
                      Run {run.id}
                    </Link>
                    {run.reason && <p className="hint">{run.reason}</p>}
                  </div>
                ),
              },
              { header: 'State', cell: ({ state }) => <RunBadge state={state} /> },
              { header: 'Trigger', cell: ({ trigger }) => triggerLabels[trigger] },
              { header: 'Started', cell: ({ createdAt }) => <Time at={createdAt} /> },
            ]}
            empty={<Empty icon={History} title="It has not run yet" />}
          />
        )}
      </Loaded>
      <LoadMore query={query} />
    </Card>
  );
}

function Definition({ automation }: { automation: Automation }) {
  const { agent, model, nextRunAt, maxCostUsd, extensionProfile: profile, allowExtensionWrites } = automation;
  return (
    <Card title="Definition">
      <Facts
        facts={{
          Repositories: automation.repositoryNames.join(', '),
          Schedule: <Schedule {...automation} />,
          'Next run': nextRunAt && <Time at={nextRunAt} />,
          Autonomy: autonomyLabels[automation.autonomy],
          Agent: [agent ?? 'Default', model].filter(Boolean).join(', '),
          'Cap per task': maxCostUsd && formatMoney(maxCostUsd),
          Network: automation.capabilities.includes('web') ? 'As for any task' : 'Restricted',
          Files: automation.inputFiles.map(({ name }) => name).join(', '),
          'Extension profile': profile && <ChosenProfile selection={profile} mayWrite={allowExtensionWrites} />,
        }}
      />
      <Markdown>{automation.prompt}</Markdown>
    </Card>
  );
}

export function AutomationPage() {
  const { id = '' } = useParams();
  const query = useOperation('getAutomation', { id }, REFRESH);
  const controls = useCan()('tasks.run') && query.data && <Controls automation={query.data} />;
  return (
    <Page title={query.data?.name ?? 'Automation'} back={ALL} actions={controls}>
      <Loaded query={query}>
        {(automation) => (
          <>
            <Definition automation={automation} />
            <Runs id={automation.id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
