import { intakeVariables, People, peopleVariables, sameLabel } from '../../engine/intake/index.js';
import { taskUrlOf } from '../../engine/reports/index.js';
import { inboxWebhookTopic, indexTopic } from '../../engine/scheduler/index.js';
import { progressTopic, reconcileTopic } from '../../engine/work-items/index.js';
import { automationJob, createAutomations, type ToolGrant } from '../../features/automations/index.js';
import { checksTrialKind, trialJob } from '../../features/checks/index.js';
import { createGoals, goalJob, goalKind } from '../../features/goals/index.js';
import { createImports, creationTopic, importJob, importKind } from '../../features/imports/index.js';
import { issueJob, issueKinds } from '../../features/issues/index.js';
import { createPlans, planJob } from '../../features/plans/index.js';
import {
  artifactsTopic,
  autoMergeTopic,
  autoMergeVariables,
  concernsOnBranch,
  followPullRequests,
  followUp,
  Orders,
  pullJobs,
  pullRequestKind,
} from '../../features/pull-requests/index.js';
import { raceKind, racePullRequests, raceReviewJob, raceWinnerJob } from '../../features/races/index.js';
import { Replays, replayJobs } from '../../features/replay/index.js';
import { serveAgentTools } from '../api/index.js';
import { createIntake } from '../intake/index.js';
import { createLiveCheck } from '../live-check/index.js';
import type { Engine } from './engine.js';

export const featureVariables = { ...peopleVariables, ...autoMergeVariables };

/** Builds the features, and gives the engine their jobs, their kinds of work item and their topics. */
export function assembleFeatures(engine: Engine) {
  const { db, vault, environment, tasks, workItems } = engine;
  const { PRIMARY_PROCESSING_LABELS: labels } = environment.read(intakeVariables);
  const intakeParts = {
    ...engine,
    triggers: labels.filter((label, index) => labels.findIndex((other) => sameLabel(other, label)) === index),
    people: new People(environment),
    orders: new Orders({ db, vault, environment }),
    taskUrl: taskUrlOf(environment),
    lastingConcerns: concernsOnBranch.bind(null, tasks),
  };
  const parts = { ...intakeParts, followUp: followUp.bind(null, intakeParts) };
  const features = {
    intake: createIntake(parts),
    checkLive: createLiveCheck(parts),
    plans: createPlans(parts),
    imports: createImports(parts),
    goals: createGoals(parts),
    replays: new Replays(parts),
    automations: createAutomations(parts),
  };
  const { plans, imports, goals, automations } = features;
  // A worker serves these itself, so it needs no route to the process that has the API.
  const serveTools = (grant: ToolGrant) => serveAgentTools({ ...engine, ...features, diagnose: async () => [] }, grant);

  const jobTypes = [
    issueJob(parts, racePullRequests(db)),
    ...pullJobs(parts),
    raceReviewJob(tasks),
    raceWinnerJob(parts),
    planJob(plans),
    goalJob({ ...parts, goals }),
    importJob(),
    trialJob(db),
    ...replayJobs(parts),
    automationJob({ ...parts, automations, serveTools }),
  ];
  workItems.register([
    ...issueKinds(parts),
    pullRequestKind(parts),
    raceKind(parts),
    plans.kind,
    goalKind({ ...parts, goals }),
    importKind(imports),
    checksTrialKind,
    features.replays.kind,
    automations.kind,
  ]);
  engine.onTaskChange(followPullRequests(parts));

  const { outbox, holds, inboxWebhook } = engine;
  const topics = {
    /** Those that any process but an indexing worker runs. */
    common: [
      reconcileTopic(engine),
      progressTopic(engine),
      autoMergeTopic(parts),
      artifactsTopic(parts),
      automations.topic,
      holds.probes,
      outbox.topic,
    ],
    /** Those of the process that takes requests. */
    front: [...features.intake.topics, creationTopic(engine), inboxWebhookTopic(inboxWebhook)],
    index: [indexTopic(engine)],
  };
  return { ...parts, ...features, jobTypes, topics };
}
