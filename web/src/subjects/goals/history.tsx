import { Flag } from 'lucide-react';
import { api, useCan } from '../../api';
import { type GoalDetail, type GoalMessage, type GoalRound, isReached, MAX_GOAL_MESSAGE_LENGTH } from '../../contract';
import { Badge, Card, Checkbox, Empty, Form, type FormValues, Markdown, TextArea, Time } from '../../ui';

const proofs = {
  passed: <Badge tone="success">Checks passed</Badge>,
  failed: <Badge tone="warning">Checks failed</Badge>,
  none: null,
};

function Round({ round: { number, at, commit, proof, saidDone, note } }: { round: GoalRound }) {
  return (
    <li className="stack tight">
      <div className="row">
        <h3>Round {number}</h3>
        {proofs[proof]}
        {saidDone && <Badge>Reported done</Badge>}
        <span className="hint">
          {commit ? <span className="mono">{commit.slice(0, 10)}</span> : 'Changed nothing'} · <Time at={at} />
        </span>
      </div>
      <Markdown>{note}</Markdown>
    </li>
  );
}

function Message({ message: { author, at, round, text } }: { message: GoalMessage }) {
  return (
    <li className="stack tight goal-message">
      <p className="hint">
        Message from {author ?? 'the owner'} · <Time at={at} /> ·{' '}
        {round === null ? 'Not yet answered' : `Taken up in round ${round}`}
      </p>
      <p className="plain-text">{text}</p>
    </li>
  );
}

export function History({ goal: { rounds, messages, status } }: { goal: GoalDetail }) {
  const entries = [...rounds, ...messages].sort((one, other) => other.at.localeCompare(one.at));
  return (
    <Card title="Rounds and messages" flush>
      {entries.length === 0 ? (
        <Empty icon={Flag} title="No round has finished">
          {status === 'active' && "The agent's progress note appears here after each one."}
        </Empty>
      ) : (
        <ol className="list">
          {entries.map((entry) =>
            'note' in entry ? (
              <Round key={`round ${entry.number}`} round={entry} />
            ) : (
              <Message key={entry.id} message={entry} />
            ),
          )}
        </ol>
      )}
    </Card>
  );
}

export function Steering({ goal: { id, status } }: { goal: GoalDetail }) {
  if (!useCan()('tasks.run') || isReached(status)) return null;
  const send = (values: FormValues) =>
    api.sendGoalInput({ id, message: values.text('message'), interrupt: values.flag('interrupt') });
  const hint =
    status === 'active' ? 'The agent gets it at its next round.' : 'The agent gets it when you resume the goal.';
  return (
    <Card>
      <Form draft={`goal ${id}`} onSubmit={send} submitLabel="Send" reset>
        <TextArea
          label="Message to the agent"
          name="message"
          rows={2}
          required
          maxLength={MAX_GOAL_MESSAGE_LENGTH}
          hint={hint}
        />
        {status === 'active' && <Checkbox label="Interrupt the current round" name="interrupt" />}
      </Form>
    </Card>
  );
}
