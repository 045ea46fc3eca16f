import { z } from 'zod';
import { proposalSchema, trialSchema } from '../check-proposal.js';
import { idempotent } from './idempotent.js';
import { nameSchema, noFields, type Operation } from './operation.js';

const repository = nameSchema.describe('An id, `owner/name`, or what was given when the repository was added.');

export const checkOperations = {
  getRepositoryChecks: {
    method: 'GET',
    path: '/api/repositories/:repository/checks',
    summary: "Read the checks of a repository's default branch: those that it lists, or those that were worked out",
    permission: 'tasks.read',
    input: z.strictObject({ repository }),
    output: z.object({
      branch: z.string(),
      listed: z.array(z.string()).nullable().describe('The `validation` of the workflow file; null when it has none.'),
      proposal: proposalSchema.nullable().describe('Null when the checks are listed.'),
      accepted: z.boolean(),
      trial: trialSchema.nullable().describe('The latest of this proposal.'),
      trialTask: z.object({ id: z.string(), isUnderWay: z.boolean(), error: z.string().nullable() }).nullable(),
      workflowFile: z.string().nullable().describe('The proposal as the text of a `.propr/workflow.yml`.'),
    }),
  },
  tryRepositoryChecks: idempotent({
    method: 'POST',
    path: '/api/repositories/:repository/checks/trial',
    summary: 'Start a task that tries the worked-out setup and checks, unless one is under way',
    permission: 'instance.manage_repositories',
    input: z.strictObject({ repository }),
    output: z.object({ taskId: z.string() }),
  }),
  acceptRepositoryChecks: {
    method: 'PUT',
    path: '/api/repositories/:repository/checks/acceptance',
    summary: "Accept the worked-out commands: they get the repository's secrets and network, and allow auto-merge",
    permission: 'instance.manage_repositories',
    audited: ['digest'],
    input: z.strictObject({ repository, digest: nameSchema.describe('That of the proposal which was read.') }),
    output: noFields,
  },
  withdrawRepositoryChecks: {
    method: 'DELETE',
    path: '/api/repositories/:repository/checks/acceptance',
    summary: 'Withdraw the acceptance of the worked-out commands',
    permission: 'instance.manage_repositories',
    input: z.strictObject({ repository }),
    output: noFields,
  },
} satisfies Record<string, Operation>;
