import { ShieldQuestionMark } from 'lucide-react';
import type { ReactNode } from 'react';
import stripAnsi from 'strip-ansi';
import {
  changeRunText,
  checkTone,
  isTerminal,
  proofRemarks,
  proofVerdict,
  runText,
  type TaskSummary,
  testGroups,
} from '../../contract';
import { Badge, Card, Empty, Message, Notice, Table } from '../../ui';
import { Artifacts } from './artifacts';

const MAX_NAMES = 200;

const verdictTones = {
  done: 'success',
  unchecked: 'neutral',
  needs_review: 'warning',
  incomplete: 'warning',
  checks_failed: 'danger',
} as const;

function Sentences({ texts }: { texts: string[] }) {
  if (texts.length === 0) return null;
  return (
    <ul className="proof-sentences">
      {[...new Set(texts)].map((text) => (
        <li key={text}>
          <Message>{text}</Message>
        </li>
      ))}
    </ul>
  );
}

/** The line of verdict and the concerns. Without a change, only the concerns. */
export function ProofVerdict({ task }: { task: TaskSummary }) {
  const concerns = <Sentences texts={task.concerns.map(({ message }) => message)} />;
  if (task.commit === null) return task.concerns.length > 0 && <Notice tone="warning">{concerns}</Notice>;
  const { kind, title, detail } = proofVerdict(task);
  return (
    <Notice tone={verdictTones[kind]}>
      <strong>{title}.</strong> <Message>{detail}</Message>
      {concerns}
    </Notice>
  );
}

function Folded({ title, text }: { title: ReactNode; text: string }) {
  return (
    <li>
      <details className="disclosure">
        <summary>{title}</summary>
        <pre>{text}</pre>
      </details>
    </li>
  );
}

function nameLines(names: string[]): string {
  const more = names.length > MAX_NAMES ? [`and ${names.length - MAX_NAMES} more`] : [];
  return [...names.slice(0, MAX_NAMES), ...more].join('\n');
}

function NoChecks({ task: { state, commit } }: { task: TaskSummary }) {
  return (
    <Card>
      <Empty icon={ShieldQuestionMark} title={isTerminal(state) ? 'No checks ran' : 'No checks have run yet'}>
        {isTerminal(state) && !commit
          ? 'This task published no change to check.'
          : 'The commands under “validation” in .propr/workflow.yml run on the final commit, in a clean sandbox.'}
      </Empty>
    </Card>
  );
}

export function Proof({ task }: { task: TaskSummary }) {
  const checks = task.proof.checks.map((check, place) => ({ ...check, place }));
  const remarks = proofRemarks(task.proof);
  const groups = testGroups(task.proof);
  return (
    <>
      {checks.length === 0 ? (
        <NoChecks task={task} />
      ) : (
        <Card title="Checks" flush>
          <Table
            label="Checks"
            rows={checks}
            rowKey={({ place }) => place}
            columns={[
              { header: 'Check', cell: ({ command }) => <code>{command}</code> },
              { header: 'Base', cell: ({ base }) => runText(base) },
              {
                header: 'This change',
                cell: (check) => <Badge tone={checkTone(check, task.proof)}>{changeRunText(check)}</Badge>,
              },
            ]}
          />
        </Card>
      )}
      <Artifacts taskId={task.id} />
      {remarks.length > 0 && (
        <Card title="Notes">
          <Sentences texts={remarks} />
        </Card>
      )}
      {groups.length > 0 && (
        <Card title="Tests against the base" flush>
          <ul className="list">
            {groups.map(({ label, names }) => (
              <Folded key={label} title={`${label} (${names.length})`} text={nameLines(names)} />
            ))}
          </ul>
        </Card>
      )}
      {checks.length > 0 && (
        <Card title="Output" flush>
          <ul className="list">
            {checks.map(({ place, command, output }) => (
              <Folded
                key={place}
                title={<code className="disclosure-title">{command}</code>}
                text={stripAnsi(output) || 'It printed nothing.'}
              />
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}
