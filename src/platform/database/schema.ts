import type { Migration } from './columns.js';
import { type AccessTables, createAccessTables } from './tables/access.js';
import { type AccountsTables, createAccountsTables } from './tables/accounts.js';
import { type ArtifactsTables, createArtifactsTables } from './tables/artifacts.js';
import { type AuthorityTables, createCredentialSources } from './tables/authority.js';
import { type AutomationsTables, createAutomationsTables } from './tables/automations.js';
import { type ConversationsTables, createConversationsTables } from './tables/conversations.js';
import { createDetectionTables, type DetectionTables } from './tables/detection.js';
import { createExtensionsTables, type ExtensionsTables } from './tables/extensions.js';
import { createGoalsTables, type GoalsTables } from './tables/goals.js';
import { createImportsTables, type ImportsTables } from './tables/imports.js';
import { createInboxTables, type InboxTables } from './tables/inbox.js';
import { createInstanceTables, type InstanceTables } from './tables/instance.js';
import { createIntakeTables, type IntakeTables } from './tables/intake.js';
import { addIssueKeys } from './tables/issue-keys.js';
import { createLogsTables, type LogsTables } from './tables/logs.js';
import { createMergingTables, type MergingTables } from './tables/merging.js';
import { createOutboxTables, type OutboxTables } from './tables/outbox.js';
import { createOverviewTables, type OverviewTables } from './tables/overview.js';
import { createPlansTables, type PlansTables } from './tables/plans.js';
import { createProofTables, type ProofTables } from './tables/proofs.js';
import { createPullsTables, type PullsTables } from './tables/pulls.js';
import { createQueueTables, type QueueTables } from './tables/queue.js';
import { createReplaysTables, type ReplaysTables } from './tables/replays.js';
import { addTrackerAllowed, createReposTables, markRemovedRepositories, type ReposTables } from './tables/repos.js';
import { createSchedulerTables, type SchedulerTables } from './tables/scheduler.js';
import { createSearchTables, type SearchTables } from './tables/search.js';
import { addSpendColumns } from './tables/spend.js';
import { addTaskOutcomes } from './tables/task-outcomes.js';
import { createTasksTables, type TasksTables } from './tables/tasks.js';
import { createVaultTables, type VaultTables } from './tables/vault.js';
import { createWorkItemsTables, type WorkItemsTables } from './tables/work-items.js';

export type Tables = InstanceTables &
  QueueTables &
  SchedulerTables &
  WorkItemsTables &
  ArtifactsTables &
  ConversationsTables &
  OverviewTables &
  DetectionTables &
  ReplaysTables &
  ProofTables &
  PullsTables &
  MergingTables &
  AutomationsTables &
  GoalsTables &
  PlansTables &
  SearchTables &
  ImportsTables &
  ExtensionsTables &
  AccessTables &
  AuthorityTables &
  VaultTables &
  ReposTables &
  AccountsTables &
  TasksTables &
  LogsTables &
  OutboxTables &
  InboxTables &
  IntakeTables;

/** Applied in this order. A released migration never changes: add another. */
export const migrations: Record<string, Migration> = {
  'create-instance': createInstanceTables,
  'create-vault': createVaultTables,
  'create-repos': createReposTables,
  'create-accounts': createAccountsTables,
  'create-tasks': createTasksTables,
  'create-logs': createLogsTables,
  'create-outbox': createOutboxTables,
  'create-inbox': createInboxTables,
  'create-intake': createIntakeTables,
  'create-access': createAccessTables,
  'create-extensions': createExtensionsTables,
  'create-search': createSearchTables,
  'create-imports': createImportsTables,
  'create-plans': createPlansTables,
  'create-goals': createGoalsTables,
  'create-automations': createAutomationsTables,
  'create-pulls': createPullsTables,
  'create-merging': createMergingTables,
  'add-task-outcomes': addTaskOutcomes,
  'add-spend-columns': addSpendColumns,
  'create-credential-sources': createCredentialSources,
  'mark-removed-repositories': markRemovedRepositories,
  'create-proof-tables': createProofTables,
  'create-detection-tables': createDetectionTables,
  'create-queue': createQueueTables,
  'create-scheduler': createSchedulerTables,
  'add-issue-keys': addIssueKeys,
  'create-work-items': createWorkItemsTables,
  'create-artifacts': createArtifactsTables,
  'create-conversations': createConversationsTables,
  'create-overview': createOverviewTables,
  'add-tracker-allowed': addTrackerAllowed,
  'create-replays': createReplaysTables,
};
