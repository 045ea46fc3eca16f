import type { RunState } from '../../contract/index.js';
import type { Inbox, Notice } from '../../domain/inbox/index.js';
import type { Database } from '../../platform/database/index.js';
import type { RunRow } from './rows.js';

const headings: Partial<Record<RunState, Pick<Notice, 'severity' | 'title'>>> = {
  awaiting_approval: { severity: 'warning', title: 'Automation awaits approval' },
  completed: { severity: 'info', title: 'Automation finished' },
  failed: { severity: 'error', title: 'Automation could not start' },
};

/** Everyone who sees the repository reads the inbox, so a notice holds neither report nor reason. */
export async function notify(inbox: Inbox, trx: Database, run: RunRow, repositoryId?: string): Promise<void> {
  const heading = headings[run.state];
  if (!heading) return;
  await inbox.add(trx, {
    key: `automation:${run.correlation_id}:${run.state}`,
    severity: heading.severity,
    title: `${heading.title}: ${run.name}`,
    body: `Its owner can read it under Automations, or with \`pullwright automation report ${run.id}\`.`,
    repositoryId,
    path: `/automations/runs/${run.id}`,
  });
}
