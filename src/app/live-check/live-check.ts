import { randomBytes } from 'node:crypto';
import { hasCode, InvalidField, type LiveStep } from '../../contract/index.js';
import { cleanUp } from './clean-up.js';
import * as onForge from './forge-steps.js';
import { Report } from './report.js';
import * as byTask from './task-steps.js';
import type { LiveParts, LiveRequest, Scratch } from './types.js';

export type LiveCheck = (request: LiveRequest) => Promise<{ id: string; steps: LiveStep[] }>;

/** `doctor --live`. A mistake in the request is thrown before anything is written; any other failure is a row. */
export function createLiveCheck(parts: LiveParts): LiveCheck {
  return async (request) => {
    const id = randomBytes(4).toString('hex');
    const routing = request.agent ? await parts.accounts.route({ agent: request.agent }) : null;
    if (routing) await parts.accounts.profile(routing);
    const report = new Report((step) => parts.redactor.redactDeep(step), request);
    const scratch = await openScratch(parts, request, id).catch((error) => {
      if (hasCode(error, 'invalid_input', 'invalid_config')) throw error;
      return report.problem('access', error);
    });
    if (!scratch) return { id, steps: report.steps };

    await report.step('access', scratch, onForge.checkAccess);
    const issue = await report.step('issue', scratch, onForge.openIssue);
    const labelled = await report.step('label', issue, (opened) => onForge.applyLabel(scratch, opened));
    const commented = await report.step('comment', issue, (opened) => onForge.comment(scratch, opened));
    const base = await report.step('push', scratch, onForge.pushBase);
    const status = await report.step('status', base, (commit) => onForge.setStatus(scratch, commit));
    // Without a working issue, the rest of the path can still be tried.
    const pull = await report.step('pull request', base, () => byTask.openPull(scratch, commented && labelled));
    const remark = await report.step('line comment', pull, (opened) => onForge.commentOnLine(scratch, opened));
    const followed = await report.step('follow-up', pull, (opened) => byTask.followUp(scratch, opened, remark));
    await report.step('checks', followed ?? pull?.commit ?? base, (commit) =>
      onForge.readChecks(scratch, commit, status !== null),
    );
    if (routing) await report.step('agent', base, () => byTask.askAgent(scratch, routing));
    await report.step('close', scratch, () => cleanUp(scratch, issue));
    return { id, steps: report.steps };
  };
}

async function openScratch(parts: LiveParts, request: LiveRequest, id: string): Promise<Scratch> {
  const { forges, repos, git } = parts;
  const address = await forges.locate(request.source);
  const forge = forges.open(address);
  const { pullRequests } = forge;
  if (!pullRequests) throw new InvalidField('source', 'is a folder; name a scratch repository on your forge');
  const repository = await repos.add(request.source, { forge: address.forge, watched: false });
  const [tracker, mirror] = [repos.tracker(repository), git.mirror(repository.id, forge.remote)];
  return {
    id,
    parts,
    request,
    repository,
    forge,
    pullRequests,
    tracker,
    mirror,
    baseBranch: `pullwright/doctor-${id}`,
  };
}
