import { Link, useNavigate, useParams } from 'react-router';
import { api, useCan, useOperation } from '../../api';
import type { Replay, ReplayCommit } from '../../contract';
import {
  ActionButton,
  Card,
  DialogButton,
  Facts,
  Form,
  formatMoney,
  Loaded,
  Notice,
  Page,
  Table,
  TextField,
} from '../../ui';
import { AttemptBadge, ReplayBadge } from './badges';
import { Chart } from './chart';
import { Scores } from './scores';

function Continue({ replay }: { replay: Replay }) {
  const navigate = useNavigate();
  const { repositoryId: repository, commitLimit: commits } = replay;
  const agents = replay.agents.map(({ agent, model }) => ({ agent, model }));
  return (
    <Form
      submitLabel="Continue"
      onSubmit={async (values) => {
        const { id } = await api.startReplay({ repository, commits, agents, maxCostUsd: values.number('maxCostUsd') });
        await navigate(`/replays/${id}`);
      }}
    >
      {agents.length > 0 && (
        <TextField
          label="Spend cap (USD)"
          name="maxCostUsd"
          type="number"
          min={0.01}
          step="any"
          required
          defaultValue={replay.maxCostUsd}
          hint={`For the whole replay, which has spent ${formatMoney(replay.spentUsd)}.`}
        />
      )}
    </Form>
  );
}

function Actions({ replay }: { replay: Replay }) {
  if (replay.state === 'running')
    return <ActionButton action={() => api.stopReplay({ id: replay.id })}>Stop</ActionButton>;
  if (replay.state === 'done' || replay.isStandalone) return null;
  return (
    <DialogButton title="Continue the replay" content={<Continue replay={replay} />}>
      Continue
    </DialogButton>
  );
}

function Commits({ replay: { id, commits, agents } }: { replay: Replay }) {
  const title = ({ commit, subject }: ReplayCommit) => `${commit.slice(0, 7)} ${subject}`;
  const [usable, others] = [commits.filter((each) => each.usable), commits.filter((each) => !each.usable)];
  return (
    <>
      {usable.length > 0 && (
        <Card title="Usable commits" flush>
          <Table
            label="Results by commit"
            rows={usable}
            rowKey={({ commit }) => commit}
            columns={[
              {
                header: 'Commit',
                cell: (row) => (
                  <Link className="title-link" to={`/replays/${id}/commits/${row.commit}`}>
                    {title(row)}
                  </Link>
                ),
              },
              ...agents.map(({ name }) => ({
                header: name,
                cell({ attempts }: ReplayCommit) {
                  const attempt = attempts.find((each) => each.name === name);
                  return attempt ? <AttemptBadge result={attempt.result} /> : '–';
                },
              })),
            ]}
          />
        </Card>
      )}
      {others.length > 0 && (
        <Card title="Other commits" flush>
          <Table
            label="Reasons by commit"
            rows={others}
            rowKey={({ commit }) => commit}
            columns={[
              { header: 'Commit', cell: title },
              {
                header: 'Why not',
                cell: ({ reason, taskId }) => (taskId ? <Link to={`/tasks/${taskId}`}>{reason}</Link> : reason),
              },
            ]}
          />
        </Card>
      )}
    </>
  );
}

export function ReplayPage() {
  const { id = '' } = useParams();
  // Its state changes a moment after its last task's, with no event of its own.
  const query = useOperation('getReplay', { id }, { refetchInterval: 3000 });
  const actions = useCan()('tasks.run') && query.data && <Actions replay={query.data} />;
  return (
    <Page
      title="Replay"
      description={query.data?.repository}
      back={{ to: '/replays', label: 'Replays' }}
      actions={actions}
    >
      <Loaded query={query}>
        {(replay) => (
          <>
            <Card>
              <Facts
                facts={{
                  Status: <ReplayBadge state={replay.state} />,
                  Now: replay.activity,
                  Usable: `${replay.commits.filter(({ usable }) => usable).length} of ${replay.commits.length} commits on ${replay.branch}`,
                  Spent:
                    replay.agents.length > 0 &&
                    `${formatMoney(replay.spentUsd)} of at most ${formatMoney(replay.maxCostUsd)}`,
                }}
              />
            </Card>
            {replay.agents.length > 0 && <Scores replay={replay} />}
            {replay.notes.length > 0 && (
              <Notice>
                {replay.notes.map((note) => (
                  <p key={note}>{note}</p>
                ))}
              </Notice>
            )}
            <Chart scores={replay.agents} />
            <Commits replay={replay} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
