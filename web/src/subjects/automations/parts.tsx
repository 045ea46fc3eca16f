import { Play } from 'lucide-react';
import { useNavigate } from 'react-router';
import { api } from '../../api';
import type { Automation, AutomationRun, RunState } from '../../contract';
import { ActionButton, Badge, sentenceCase, type Tone } from '../../ui';

/** A run that is skipped or deferred has no task, and so no live event. */
export const REFRESH = { refetchInterval: 15_000 };

export const ALL = { to: '/automations', label: 'Automations' };

export const autonomyLabels: Record<Automation['autonomy'], string> = {
  dry_run: 'Only report',
  preview: 'Act after approval',
  auto: 'Act at once',
};

export const triggerLabels: Record<AutomationRun['trigger'], string> = {
  manual: 'By hand',
  schedule: 'Schedule',
  api: 'API',
  cli: 'CLI',
  mcp: 'MCP',
};

const tones: Partial<Record<RunState, Tone>> = {
  running: 'active',
  report_ready: 'active',
  acting: 'active',
  deferred: 'warning',
  awaiting_approval: 'warning',
  completed: 'success',
  failed: 'danger',
};

export function RunBadge({ state }: { state: RunState }) {
  return <Badge tone={tones[state]}>{sentenceCase(state)}</Badge>;
}

export function Schedule({ schedule, enabled }: Pick<Automation, 'schedule' | 'enabled'>) {
  if (!schedule) return <span>On demand</span>;
  return (
    <span>
      <span className="mono">{schedule}</span> {enabled ? <span className="muted">UTC</span> : <Badge>Paused</Badge>}
    </span>
  );
}

export function RunNow({ id, variant }: { id: number; variant?: 'primary' }) {
  const navigate = useNavigate();
  const run = async () => navigate(`/automations/runs/${(await api.triggerAutomation({ id, trigger: 'manual' })).id}`);
  return (
    <ActionButton icon={Play} variant={variant} action={run}>
      Run now
    </ActionButton>
  );
}
