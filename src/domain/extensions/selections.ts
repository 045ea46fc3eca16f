import { type ExtensionProfile, PullwrightError, type WorkItemKind } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Routing } from '../agent-accounts/index.js';
import { notAdministrator } from './authority.js';
import type { Catalog } from './catalog.js';
import { canonicalDigest } from './digest.js';
import { currentRevision, instanceId, missingProfile } from './revisions.js';
import { type ExtensionRequest, type ExtensionsParts, extensionCustody, type ProfiledTask } from './types.js';

const AUTHORITY = extensionCustody.vaultDomains.authority;
const QUALIFIED_KINDS: WorkItemKind[] = ['submission', 'automation_run'];

type Use = Pick<ProfiledTask, 'agent' | 'repositoryId'>;

interface Seal extends ExtensionRequest {
  /** Null when the task was left to find the default branch. */
  baseBranch: string | null;
  fingerprint: string;
}

function fingerprintOf(task: ProfiledTask, baseBranch: string | null): string {
  const { id, jobType, repositoryId, title, input, agent, model, effort, overrides, requestedBy } = task;
  return canonicalDigest([
    id,
    jobType,
    repositoryId,
    title,
    input,
    agent,
    model,
    effort,
    overrides,
    requestedBy,
    baseBranch,
  ]);
}

/** Which task may use which revision, and on whose authority. */
export class Selections {
  constructor(
    private readonly parts: ExtensionsParts,
    private readonly catalog: Catalog,
  ) {}

  async qualify(routing: Routing): Promise<void> {
    if (await this.parts.accounts.takesExtensions(routing)) return;
    const remedy = 'choose a Claude or Codex agent, or no profile';
    throw new PullwrightError('invalid_input', `${routing.agent} cannot use an extension profile; ${remedy}.`);
  }

  /**
   * Gives the revision, with only the servers that this request may use. The two conditional writes hold until the
   * transaction ends: a demotion, edit or deletion has either won already, or waits and changes nothing for this use.
   */
  async fence(
    trx: Database,
    { selection, memberId, allowWrite }: ExtensionRequest,
    use: Use,
  ): Promise<ExtensionProfile> {
    if (!memberId || !(await this.parts.access.holdAdministrator(trx, memberId))) throw notAdministrator();
    if (selection.instanceId !== (await instanceId(trx))) throw missingProfile(selection.profileId);
    const { numUpdatedRows } = await trx
      .updateTable('extension_profiles')
      .set({ used_at: Date.now() })
      .where((row) => row.and({ id: selection.profileId, revision: selection.revision, enabled: 1 }))
      .where('deleted_at', 'is', null)
      .executeTakeFirst();
    const profile = await currentRevision(trx, selection.profileId);
    if (numUpdatedRows === 0n) {
      const problem = profile.enabled
        ? `is at revision ${profile.revision}, not ${selection.revision}; choose the current one in a new task, or in the automation`
        : 'is disabled; enable it, and choose the new revision in a new task, or in the automation';
      throw new PullwrightError('conflict', `The extension profile ${profile.name} ${problem}.`);
    }
    checkScope(profile, use);
    const servers = profile.servers.filter(
      ({ enabled, capability }) => enabled && (allowWrite || capability === 'read'),
    );
    for (const server of servers) {
      if (server.kind === 'catalog') this.catalog.resolve(server);
      else this.parts.gateway.endpoints.checkHost(new URL(server.url));
    }
    return { ...profile, servers };
  }

  async seal(trx: Database, request: ExtensionRequest, task: ProfiledTask): Promise<void> {
    if (!QUALIFIED_KINDS.includes(task.itemKind)) {
      throw new PullwrightError(
        'invalid_input',
        'Only new tasks and automations take an extension profile; leave it out.',
      );
    }
    const { name, instanceId, profileId, revision } = await this.fence(trx, request, task);
    await trx
      .insertInto('extension_task_selections')
      .values({ task_id: task.id, instance_id: instanceId, profile_id: profileId, revision })
      .execute();
    const seal: Seal = { ...request, baseBranch: task.baseBranch, fingerprint: fingerprintOf(task, task.baseBranch) };
    await this.parts.vault.put(trx, AUTHORITY, task.id, JSON.stringify(seal));
    const { allowWrite } = request;
    const message = `Selected the extension profile ${name}, revision ${revision}, ${allowWrite ? 'with' : 'without'} write access`;
    await this.parts.tasks.record(task.id, 'extensions.selected', { profileId, revision, allowWrite, message }, trx);
  }

  async isSealed(taskId: string): Promise<boolean> {
    return (await this.parts.vault.get(this.parts.db, AUTHORITY, taskId)) !== null;
  }

  /** Null when the task has no authority. Throws when it has, and is no longer the task that was sealed. */
  async unseal(db: Database, taskId: string): Promise<{ request: ExtensionRequest; task: ProfiledTask } | null> {
    const sealed = await this.parts.vault.get(db, AUTHORITY, taskId);
    if (!sealed) return null;
    const { baseBranch, fingerprint, ...request }: Seal = JSON.parse(sealed.toString());
    const task = await this.parts.tasks.get(taskId, db);
    const row = await selectionRow(db, taskId);
    const asked = row && { instanceId: row.instance_id, profileId: row.profile_id, revision: row.revision };
    const sameProfile = asked && canonicalDigest(asked) === canonicalDigest(request.selection);
    if (sameProfile && fingerprintOf(task, baseBranch && task.baseBranch) === fingerprint) return { request, task };
    const problem = "The task's request, routing or profile is not what its extensions were authorized for";
    throw new PullwrightError('forbidden', `${problem}; start a new task.`);
  }

  /** Says once that a task without authority had a profile, or continues one that had. */
  async noteLoss({ id, replacesTaskId }: ProfiledTask): Promise<void> {
    const { db, tasks } = this.parts;
    const restored = await selectionRow(db, id);
    let lost = restored;
    for (let earlier = replacesTaskId; earlier && !lost; earlier = (await tasks.get(earlier)).replacesTaskId) {
      lost = await selectionRow(db, earlier);
    }
    if (!lost || (await tasks.events(id)).some(({ type }) => type === 'extensions.dropped')) return;
    const cause = restored ? 'its authorization was erased by an export' : 'only the first attempt was authorized';
    const message = `Runs without its extension profile, since ${cause}; start a new task to use one`;
    await tasks.record(id, 'extensions.dropped', { profileId: lost.profile_id, revision: lost.revision, message });
  }
}

const selectionRow = (db: Database, taskId: string) =>
  db.selectFrom('extension_task_selections').selectAll().where('task_id', '=', taskId).executeTakeFirst();

function checkScope({ name, agents, repositoryIds }: ExtensionProfile, use: Use): void {
  const refuse = (what: string) =>
    new PullwrightError(
      'forbidden',
      `The extension profile ${name} is not for ${what}; widen its scope, or choose another.`,
    );
  if (agents.length > 0 && !agents.some((alias) => alias.toLowerCase() === use.agent?.toLowerCase())) {
    throw refuse(`the agent ${use.agent}`);
  }
  if (repositoryIds.length > 0 && !repositoryIds.includes(use.repositoryId)) throw refuse('this repository');
}
