import { ListChecks, Play } from 'lucide-react';
import { Link } from 'react-router';
import { api, useOperation } from '../../api';
import {
  type OutputOf,
  type Proposal,
  type ProposedCommand,
  type TriedCommand,
  trialProblem,
  triedCells,
} from '../../contract';
import {
  ActionButton,
  Badge,
  Card,
  Empty,
  Loaded,
  Message,
  Notice,
  sentenceCase,
  Table,
  Time,
  type Tone,
} from '../../ui';

type ChecksView = OutputOf<'getRepositoryChecks'>;
type Row = ProposedCommand & { tried?: TriedCommand; isFallback?: boolean };

const POLL_MS = 2000;
const tones: Record<string, Tone> = { passes: 'success', fails: 'danger' };

/** Every command that acceptance covers, with its result where it has one. */
function rowsOf(proposal: Proposal, trial: ChecksView['trial']): Row[] {
  const first: Row[] = trial ? trial.commands.map((tried) => ({ ...tried, tried })) : proposal.commands;
  const unused = proposal.fallback.filter(({ command }) => !first.some((row) => row.command === command));
  return [...first, ...unused.map((command) => ({ ...command, isFallback: true }))];
}

function Command({ row: { command, kind, source, tried, isFallback } }: { row: Row }) {
  return (
    <div className="check-command">
      <code className="check-text">{command}</code>
      <span className="muted">
        {sentenceCase(kind)}, from {source}. {isFallback && 'Used only if the others run no test.'} {tried?.leftOut}
      </span>
      {tried?.output && (
        <details>
          <summary>Output</summary>
          <pre>{tried.output}</pre>
        </details>
      )}
    </div>
  );
}

function Commands({ proposal, trial }: { proposal: Proposal; trial: ChecksView['trial'] }) {
  const cells = ({ tried }: Row) => (tried ? triedCells(tried) : { result: 'not tried', time: '-', tests: '-' });
  return (
    <Table
      label="Worked-out commands"
      rows={rowsOf(proposal, trial)}
      rowKey={({ kind, command }) => `${kind} ${command}`}
      empty={<Empty icon={ListChecks} title="No checks were found, so changes are not checked" />}
      columns={[
        { header: 'Command', cell: (row) => <Command row={row} /> },
        {
          header: 'Result',
          cell: (row) => <Badge tone={tones[cells(row).result]}>{sentenceCase(cells(row).result)}</Badge>,
        },
        { header: 'Time', kind: 'number', cell: (row) => cells(row).time },
        { header: 'Tests', kind: 'number', cell: (row) => cells(row).tests },
      ]}
    />
  );
}

function TrialState({ view: { trial, trialTask, accepted } }: { view: ChecksView }) {
  const log = trialTask && <Link to={`/tasks/${trialTask.id}`}>See its log</Link>;
  if (trialTask?.isUnderWay) return <p role="status">The trial is under way. {log}</p>;
  if (!trial) {
    return trialTask?.error ? (
      <Notice tone="warning">
        <Message>{trialTask.error}</Message> {log}
      </Notice>
    ) : (
      <p className="muted">Not tried yet. The next task tries them first.</p>
    );
  }
  const problem = trialProblem(trial);
  return (
    <>
      {problem && <Notice tone="warning">{problem}</Notice>}
      <p className="muted">
        Tried <Time at={trial.at} /> on <code>{trial.commit.slice(0, 10)}</code>
        {accepted && !trial.accepted && ', before they were accepted'}.
      </p>
    </>
  );
}

function Proposed({ repository, view, proposal }: { repository: string; view: ChecksView; proposal: Proposal }) {
  const { accepted, branch, trial, trialTask, workflowFile } = view;
  const hasCommands = proposal.commands.length > 0;
  const acceptance = accepted ? (
    <ActionButton action={() => api.withdrawRepositoryChecks({ repository })} done="Withdrawn.">
      Withdraw
    </ActionButton>
  ) : (
    <ActionButton
      action={() => api.acceptRepositoryChecks({ repository, digest: proposal.digest })}
      done="Accepted."
      confirm={{
        title: 'Accept these commands?',
        body: "They get the repository's secrets, forwarded ports and network, and their result can allow auto-merge. If a command changes, you are asked again.",
        label: 'Accept commands',
      }}
    >
      Accept
    </ActionButton>
  );
  const actions = hasCommands && (
    <>
      <ActionButton icon={Play} disabled={trialTask?.isUnderWay} action={() => api.tryRepositoryChecks({ repository })}>
        {trial ? 'Try again' : 'Try'}
      </ActionButton>
      {acceptance}
    </>
  );
  const standing = accepted
    ? 'They are accepted.'
    : 'Until you accept them, they get no secrets, no forwarded ports and the restricted network, and allow no auto-merge.';
  return (
    <Card
      title="Checks"
      description={`Worked out from the files of ${branch}. ${hasCommands ? standing : ''}`}
      actions={actions}
      flush
    >
      <Commands proposal={proposal} trial={trial} />
      <div className="check-notes">
        {hasCommands && <TrialState view={view} />}
        {proposal.leftOut.length > 0 && (
          <details>
            <summary>Not taken ({proposal.leftOut.length})</summary>
            <ul>
              {proposal.leftOut.map(({ command, reason }) => (
                <li key={command}>
                  <code>{command}</code> {reason}
                </li>
              ))}
            </ul>
          </details>
        )}
        <details>
          <summary>As .propr/workflow.yml, to edit and commit</summary>
          <pre>{workflowFile}</pre>
        </details>
      </div>
    </Card>
  );
}

function Listed({ view: { branch, listed } }: { view: ChecksView }) {
  return (
    <Card title="Checks" description={`From .propr/workflow.yml on ${branch}.`} flush>
      <Table
        label="Checks"
        rows={[...new Set(listed)]}
        rowKey={(command) => command}
        empty={<Empty icon={ListChecks} title="Checks are turned off" />}
        columns={[{ header: 'Command', cell: (command) => <code>{command}</code> }]}
      />
    </Card>
  );
}

export function Checks({ repository }: { repository: string }) {
  const query = useOperation(
    'getRepositoryChecks',
    { repository },
    { live: false, refetchInterval: (view) => (view?.trialTask?.isUnderWay ? POLL_MS : false) },
  );
  return (
    <Loaded query={query}>
      {(view) =>
        view.proposal ? (
          <Proposed repository={repository} view={view} proposal={view.proposal} />
        ) : (
          <Listed view={view} />
        )
      }
    </Loaded>
  );
}
