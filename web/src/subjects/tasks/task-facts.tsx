import { Link } from 'react-router';
import type { TaskDetail } from '../../contract';
import { Card, Facts, formatCount, formatMoney } from '../../ui';
import { costOf, Duration } from './task-parts';

const taskLink = (id: string | null) =>
  id && (
    <Link className="mono" to={`/tasks/${id}`}>
      {id.slice(0, 8)}
    </Link>
  );

const code = (text: string | null | undefined) => text && <code>{text}</code>;

function Cost({ task }: { task: TaskDetail }) {
  const cost = costOf(task);
  return (
    <>
      {cost === '–' ? 'None recorded' : cost}
      {task.billing === 'subscription' && <p className="hint">The subscription covers it.</p>}
      {task.billing === 'key' && !!task.budgetUsd && <span className="muted"> of {formatMoney(task.budgetUsd)}</span>}
    </>
  );
}

export function TaskFacts({ task }: { task: TaskDetail }) {
  const { inputTokens, outputTokens } = task.usage;
  return (
    <Card title={`Task ${task.id.slice(0, 8)}`}>
      <Facts
        facts={{
          Cost: <Cost task={task} />,
          Tokens: inputTokens + outputTokens > 0 && `${formatCount(inputTokens)} in, ${formatCount(outputTokens)} out`,
          Duration: task.startedAt && <Duration task={task} />,
          Agent: task.agent,
          Model: task.model,
          Base: code(task.baseBranch),
          Branch: code(task.branch),
          Commit: code(task.commit?.slice(0, 10)),
          Attempt: task.attemptNumber > 1 && task.attemptNumber,
          Replaces: taskLink(task.replacesTaskId),
          'Replaced by': taskLink(task.replacedByTaskId),

          ID: code(task.id),
        }}
      />
    </Card>
  );
}
