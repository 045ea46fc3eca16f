import type { ReactNode } from 'react';
import type { Dashboard } from '../../contract';
import { formatMoney, plural, type Tone } from '../../ui';

function Figure({
  label,
  value,
  tone,
  children,
}: {
  label: string;
  value: ReactNode;
  tone?: Tone | false;
  children: ReactNode;
}) {
  return (
    <section className={`card figure ${tone ? `tone-${tone}` : ''}`} aria-label={`${label}: total`}>
      <p className="muted">{label}</p>
      <p className="figure-value">{value}</p>
      <div className="hint">{children}</div>
    </section>
  );
}

export function Figures({ dashboard: { counts, attentionCounts, days, dailyBudgetUsd } }: { dashboard: Dashboard }) {
  const { spendUsd: spentToday = 0, estimatedUsd = 0, unmeteredTasks = 0 } = days.at(-1) ?? {};
  const pullRequests = days.reduce((sum, day) => sum + day.pullRequests, 0);
  return (
    <div className="figures">
      <Figure label="Running" value={counts.running} tone={counts.running > 0 && 'active'}>
        {counts.queued} queued, {counts.waiting} waiting
      </Figure>
      <Figure label="Needs attention" value={attentionCounts.total} tone={attentionCounts.total > 0 && 'warning'}>
        {attentionCounts.total > 0 ? 'waiting for a person' : 'all clear'}
      </Figure>
      <Figure
        label="Spent today"
        value={formatMoney(spentToday)}
        tone={!!dailyBudgetUsd && spentToday >= dailyBudgetUsd && 'danger'}
      >
        {dailyBudgetUsd ? `of a ${formatMoney(dailyBudgetUsd)} budget` : 'since midnight UTC'}
        {estimatedUsd > 0 && `; ${formatMoney(estimatedUsd)} is an estimate`}
        {unmeteredTasks > 0 && `; plus ${plural(unmeteredTasks, 'unmetered task')}`}
      </Figure>
      <Figure label="Pull requests" value={pullRequests}>
        in the last {plural(days.length, 'day')}
      </Figure>
    </div>
  );
}
