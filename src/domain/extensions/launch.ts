import type { McpServer } from '../../adapters/agents/index.js';
import { type ExtensionProfile, messageOf, PullwrightError, selectionOf } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Catalog } from './catalog.js';
import { mcpGateway } from './mcp/gateway.js';
import { Grant } from './mcp/grant.js';
import { stdioServers } from './mcp/stdio.js';
import { targetsOf } from './mcp/targets.js';
import type { Selections } from './selections.js';
import { loadBundles } from './skills/bundles.js';
import { skillsPrompt } from './skills/prompt.js';
import { stageSkills } from './skills/staging.js';
import type { StagingRoot } from './skills/staging-root.js';
import type { ExtensionsParts, OpenExtensions, ProfiledTask, RunExtensions } from './types.js';

const TOKEN_VARIABLE = 'PROPR_MCP_TOKEN';

interface LaunchParts extends ExtensionsParts {
  catalog: Catalog;
  selections: Selections;
  staging: StagingRoot;
}

export async function prepareLaunch(parts: LaunchParts, task: ProfiledTask): Promise<RunExtensions | null> {
  const { db, selections } = parts;
  if (!task.agent || !(await selections.isSealed(task.id))) {
    await selections.noteLoss(task);
    return null;
  }
  // An alias can be given to another type of agent after the task was sealed.
  await selections.qualify({ agent: task.agent, model: task.model });
  const profile = await inTransaction(db, (trx) => fence(parts, trx, task.id));
  return { open: (run) => openRun(parts, task.id, profile, run) };
}

async function fence({ selections }: LaunchParts, trx: Database, taskId: string): Promise<ExtensionProfile> {
  const sealed = await selections.unseal(trx, taskId);
  if (sealed) return selections.fence(trx, sealed.request, sealed.task);
  throw new PullwrightError('forbidden', "The authorization of the task's extensions is gone; start a new task.");
}

async function openRun(
  parts: LaunchParts,
  taskId: string,
  profile: ExtensionProfile,
  { network, redactor, folder }: Parameters<RunExtensions['open']>[0],
): Promise<OpenExtensions> {
  const { db, catalog, logger } = parts;
  const targets = await targetsOf(parts, catalog, profile);
  const stdio = await stdioServers(catalog, profile, folder);
  const skills = await loadBundles(db, profile.skills);
  const servers = targets.map(({ name }) => name);
  const captured = parts.gateway.endpoints.capture(network);
  const grant = new Grant(parts, { taskId, selection: selectionOf(profile), servers, network: captured });
  redactor.add(grant.token, ...targets.flatMap(({ token }) => token ?? []), ...Object.values(stdio.env));
  const gateway = mcpGateway({ ...parts, grant, targets, redactor });
  const staged = skills.length > 0 ? await stageSkills(parts.staging, skills) : null;

  const logged = (what: string) => (error: unknown) => logger.warn({ taskId, error: messageOf(error) }, what);
  return {
    mounts: [...stdio.mounts, ...(staged ? [staged.mount] : [])],
    programs: stdio.programs,
    env: stdio.env,
    gateway: gateway.server,
    failures: gateway.failures,
    forAgent(gatewayUrl) {
      const remote = servers.map(
        (name): McpServer => ({ name, url: `${gatewayUrl}/${name}`, tokenVariable: TOKEN_VARIABLE }),
      );
      return {
        servers: [...remote, ...stdio.servers],
        env: { [TOKEN_VARIABLE]: grant.token },
        prompt: skillsPrompt(skills),
      };
    },
    async admit() {
      await inTransaction(db, async (trx) => {
        await fence(parts, trx, taskId);
        await grant.issue(trx);
      });
      staged?.verify();
    },
    async close() {
      await gateway.close();
      await grant.settle().catch(logged("The run's extension grant could not be settled"));
      await staged?.remove().catch(logged("The run's staged skills could not be removed"));
    },
  };
}
