import type { settingsTabs } from '../../subject';

export interface Look {
  label: string;
  choices?: string[];
  /** What the stored number is divided by. */
  unit?: number;
}

export interface Group {
  tab: keyof typeof settingsTabs;
  title: string;
  looks: Record<string, Look>;
  /** It also shows every setting that no group lists, so that a new one needs no change here. */
  takesRest?: boolean;
}

const MINUTES = 60_000;

export const groups: Group[] = [
  {
    tab: 'spending',
    title: 'Caps and prices',
    looks: {
      default_max_cost_usd: { label: 'Cap for each task (USD)' },
      daily_max_cost_usd: { label: 'Daily budget (USD)' },
      model_prices: { label: 'Model prices (JSON)' },
    },
  },
  {
    tab: 'sandbox',
    title: 'Network',
    looks: {
      agent_network_mode: { label: 'Network mode', choices: ['open', 'restricted'] },
      agent_network_allow: { label: 'Allowed hosts' },
      agent_network_restrict_outsiders: { label: "Restrict tasks from outsiders' text or code" },
      agent_network_mode_enforced: { label: 'Enforce the mode' },
      agent_network_ignore_repository_allow: { label: "Ignore repositories' allowlists" },
    },
  },
  {
    tab: 'sandbox',
    title: 'Agent watchdog',
    looks: {
      agent_stall_timeout_ms: { label: 'Silence limit (minutes)', unit: MINUTES },
      agent_tool_stall_timeout_ms: { label: 'Silence limit in a tool call (minutes)', unit: MINUTES },
      agent_degenerate_output_limit: { label: 'Blank output limit' },
      agent_loop_limit: { label: 'Repeated tool call limit' },
    },
  },
  {
    tab: 'tasks',
    title: 'Tasks',
    takesRest: true,
    looks: {
      max_provider_replacements: { label: 'Attempts after provider errors' },
      infra_lost_replacement: { label: 'Replace a lost task' },
      proof_tests_on_base: { label: 'Run new tests on the base' },
      followup_requires_mention: { label: 'Follow-ups need a mention' },
      followup_daily_limit: { label: 'Follow-ups a day' },
      trusted_bots: { label: 'Bots and Apps whose labels count' },
      max_ci_fixes: { label: 'Fixes for failed checks' },
    },
  },
  {
    tab: 'tasks',
    title: 'Storage',
    looks: {
      task_log_limit_mb: { label: 'Log limit (MB)' },
      log_retention_days: { label: 'Keep logs for (days)' },
      saved_work_limit_mb: { label: 'Saved work limit (MB)' },
      min_free_disk_mb: { label: 'Free disk space to keep (MB)' },
    },
  },
];
