import { z } from 'zod';
import { hasCode, messageOf, type RankedFile, type RepositoryIndex, rankedFileSchema } from '../../contract/index.js';
import type { AgentProfile } from '../../domain/agent-accounts/index.js';
import type { Query } from '../../domain/search/index.js';
import { analyse } from './analysis.js';
import type { Execution } from './execution.js';
import { refineRanking } from './refine.js';

const SHOWN_FILES = 10;
const CANDIDATES = 40;
const ANALYSING = 'context.analysing';
const REFINED = 'context.refined';

/** Where the agent should start reading, from whatever index there is now. No fault here stops the task. */
export async function relevantFiles(
  execution: Execution,
  profile: AgentProfile,
  request: string,
): Promise<RankedFile[]> {
  const { parts, lease, context, assignment } = execution;
  try {
    const index = await parts.search.status(context.repository);
    if (index.files === 0) return [];
    const rank = async (query: Query) =>
      onlyPresent(execution, index, await parts.search.rank(index.repositoryId, query, CANDIDATES));
    const asked = lease.task.input.request;
    const query = {
      stressed: lease.task.title,
      text: assignment.topic ?? (typeof asked === 'string' ? asked : request),
    };
    const refined = mayRefine(execution, profile, index) ? await refineOnce(execution, profile, query, rank) : null;
    return (await (refined ? onlyPresent(execution, index, refined) : rank(query))).slice(0, SHOWN_FILES);
  } catch (error) {
    if (hasCode(error, 'lease_lost')) throw error;
    parts.logger.warn(
      { err: error, taskId: lease.task.id },
      'The index could not be read, so the prompt names no files',
    );
    return [];
  }
}

/** The index may be older than the task's commit, or of another branch. */
async function onlyPresent({ work }: Execution, index: RepositoryIndex, files: RankedFile[]): Promise<RankedFile[]> {
  const { parent } = work.progress;
  if (index.status === 'indexed' && index.commit === parent) return files;
  const present = await work.workspace.existing(
    parent,
    files.map(({ path }) => path),
  );
  return files.filter(({ path }) => present.includes(path));
}

/** At the end of a claim, since a pass would slow the task and come too late for its prompt. */
export async function refreshStaleIndex({ parts, context, assignment, baseCommit }: Execution): Promise<void> {
  try {
    const index = await parts.search.status(context.repository);
    const stale = index.files > 0 && index.branch === assignment.baseBranch && index.commit !== baseCommit;
    if (stale) await parts.search.request(index.repositoryId);
  } catch (error) {
    parts.logger.warn({ err: error }, 'The index stays as it is until its next scan');
  }
}

function mayRefine({ parts }: Execution, profile: AgentProfile, index: RepositoryIndex): boolean {
  const { enabled, minFiles } = parts.search.analysis;
  return enabled && profile.analysisTimeoutMs > 0 && index.files >= minFiles;
}

/** The timeline remembers the try, so that no repair round, later round or restart pays for another. */
async function refineOnce(
  execution: Execution,
  profile: AgentProfile,
  query: Query,
  rank: (query: Query) => Promise<RankedFile[]>,
): Promise<RankedFile[] | null> {
  const { parts, lease, context, work } = execution;
  const earlier = (await parts.tasks.events(lease.task.id)).findLast(({ type }) => [ANALYSING, REFINED].includes(type));
  if (earlier) return z.array(rankedFileSchema).safeParse(earlier.data.files).data ?? null;
  // Work that is carried on from another task already shows where it belongs.
  if (work.progress.handover) return null;

  await context.record(ANALYSING, { message: `${profile.alias} is looking for the files that matter` });
  try {
    const { keywords, files } = await analyse(execution, profile, (ask) => refineRanking(query, rank, ask));
    const shown = files.slice(0, SHOWN_FILES);
    await context.record(REFINED, { keywords, files: shown, message: `Starting from ${shown[0]?.path}` });
    return shown;
  } catch (error) {
    if (hasCode(error, 'lease_lost')) throw error;
    await context.record('context.unrefined', { message: `Using the index's own ranking: ${messageOf(error)}` });
    return null;
  }
}
