import { ShieldQuestionMark } from 'lucide-react';
import stripAnsi from 'strip-ansi';
import { type CheckResult, isTerminal, type TaskDetail } from '../../model';
import { Badge, Card, Empty, Notice, plural } from '../../ui';

function failureOf({ exitCode, timedOut }: CheckResult): string {
  if (timedOut) return 'Timed out';
  return exitCode === null ? 'Did not run' : `Exit ${exitCode}`;
}

function Check({ check }: { check: CheckResult }) {
  const hasPassed = check.exitCode === 0;
  return (
    <li>
      <details className="disclosure" open={!hasPassed}>
        <summary>
          <code className="disclosure-title">{check.command}</code>
          <Badge tone={hasPassed ? 'success' : 'danger'}>{hasPassed ? 'Passed' : failureOf(check)}</Badge>
        </summary>
        <pre>{stripAnsi(check.output) || 'It printed nothing.'}</pre>
      </details>
    </li>
  );
}

export function Proof({ task: { proof, state, commit } }: { task: TaskDetail }) {
  const deleted = proof.deletedTests.length > 0 && (
    <Notice tone="warning">The change deletes tests: {proof.deletedTests.join(', ')}</Notice>
  );
  if (proof.status === 'none') {
    return (
      <>
        {deleted}
        <Card>
          <Empty icon={ShieldQuestionMark} title={isTerminal(state) ? 'No checks ran' : 'No checks have run yet'}>
            {isTerminal(state) && !commit
              ? 'This task published no change to check.'
              : 'The commands under “validation” in .propr/workflow.yml run on the final commit, in a clean sandbox.'}
          </Empty>
        </Card>
      </>
    );
  }
  return (
    <>
      <Notice tone={proof.status === 'passed' ? 'success' : 'warning'}>
        {proof.status === 'passed' ? 'The checks passed' : 'A check failed'} in a clean sandbox
        {proof.repairRounds > 0 && `, after ${plural(proof.repairRounds, 'repair round')}`}.
        {proof.baseFails === true && ' The checks fail without the change too.'}
        {proof.baseFails === false && ' The checks pass without the change.'}
        {proof.testsFailOnBase === true && ' The change’s tests fail without the rest of it, so they do test it.'}
        {proof.testsFailOnBase === false && ' The change’s tests also pass without the rest of it.'}
      </Notice>
      {deleted}
      <Card title="Checks" flush>
        <ul className="list">
          {proof.checks.map((check) => (
            <Check key={check.command} check={check} />
          ))}
        </ul>
      </Card>
    </>
  );
}
