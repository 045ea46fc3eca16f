import { variable } from '../../platform/config/index.js';

export const searchVariables = {
  INDEXING_SCAN_INTERVAL_MS: variable.milliseconds(
    "How often each repository's default branch is checked for new commits to index.",
    300_000,
  ),
  CONTEXT_ANALYSIS: variable.flag("Let a task's agent refine the index's ranking, in two paid runs.", false),
  CONTEXT_ANALYSIS_MIN_FILES: variable.integer('With fewer indexed files, the ranking is not refined.', 500, 1),
  CONTEXT_ANALYSIS_TIMEOUT_MS: variable.milliseconds(
    'How long keyword extraction and relevance scoring may each take.',
    3_600_000,
  ),
};
