import { extensionCustody } from '../../domain/extensions/index.js';
import type { Tables } from '../../platform/database/index.js';

// Every table is in one of these two lists; a test compares them with the database.

/** Copied row by row. None may hold a credential or a binary column. */
export const exportedTables = [
  'extension_instance_identity',
  'settings',
  'repositories',
  'accepted_checks',
  'agent_accounts',
  'instance_members',
  'member_repositories',
  'used_bootstrap_names',
  'audit_events',
  'work_items',
  'tasks',
  'task_queue',
  'task_events',
  'task_work',
  'task_days',
  'daily_spend',
  'log_chunks',
  'outbox',
  'outbox_topics',
  'inbox',
  'inbox_reads',
  'opened_pulls',
  'label_applications',
  'seen_issues',
  'decided_events',
  'intake_cursors',
  'task_messages',
  'repository_notes',
  'pull_models',
  'spent_orders',
  'scheduled_jobs',
  'holds',
  'race_results',
  'replays',
  'replay_steps',
  'extension_profiles',
  'extension_profile_revisions',
  'extension_skill_bundles',
  'extension_task_selections',
  'task_imports',
  'imported_issues',
  'plans',
  'plan_messages',
  'plan_issues',
  'goals',
  'goal_rounds',
  'goal_messages',
  'automations',
  'automation_runs',
] as const satisfies (keyof Tables)[];

export type ExportedTable = (typeof exportedTables)[number];

export const leftOutTables = {
  /** They say what this database is, so a restore takes neither from the export. */
  own: ['migrations', 'vault_root'],
  /** `vault-values.ts` says what little of the vault travels. */
  secret: [
    'vault',
    'blobs',
    'artifacts',
    'credentials',
    'credential_sources',
    'agent_logins',
    'inbox_webhook',
    extensionCustody.grantTable,
  ],
  transient: ['leases', 'sign_in_attempts', 'account_pauses', 'served_requests', 'agent_offers'],
  rebuilt: ['search_indexes', 'search_files', 'search_text', 'check_observations', 'flaky_tests', 'check_trials'],
} as const;

export const allTables = [...exportedTables, ...Object.values(leftOutTables).flat()];
