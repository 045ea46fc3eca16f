import { type ValuesOf, variable } from '../../platform/config/index.js';

export const runsVariables = {
  PROPR_REPO_SETUP: variable.flag("Run a repository's `.propr/setup.sh`.", true),
  PROPR_REPO_SETUP_STRICT: variable.flag('Fail the task when `.propr/setup.sh` fails.', false),
  AGENT_EXIT_GRACE_MS: variable.milliseconds(
    "How long an agent's background jobs may go on after its last answer.",
    60_000,
    0,
  ),
  PROPR_CACHE_LIMIT_MB: variable.integer(
    "The size at which a base branch's package caches start afresh. 0 keeps none.",
    2048,
  ),
};

export type RunsConfig = ValuesOf<typeof runsVariables>;
