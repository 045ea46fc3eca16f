import { hasCode } from '../../contract/index.js';
import { type Periodic, periodically } from '../../platform/async/index.js';
import { inTransaction } from '../../platform/database/index.js';
import { adminFor } from './admin.js';
import { notAdministrator } from './authority.js';
import { Catalog } from './catalog.js';
import { prepareLaunch } from './launch.js';
import { settleAbandonedGrants } from './mcp/grant.js';
import { Selections } from './selections.js';
import { StagingRoot } from './skills/staging-root.js';
import type { Extensions, ExtensionsParts } from './types.js';

const SWEEP_EVERY_MS = 10 * 60_000;

export function createExtensions(parts: ExtensionsParts): Extensions {
  const { db, access, logger } = parts;
  const catalog = new Catalog(parts.environment);
  const selections = new Selections(parts, catalog);
  const staging = new StagingRoot(parts);
  let sweeps: Periodic[] = [];

  return {
    async administer(memberId) {
      if (!memberId || !(await access.isAdministrator(memberId))) throw notAdministrator();
      return adminFor(parts, catalog, memberId);
    },
    async verify(request, use) {
      await selections.qualify(use);
      await inTransaction(db, (trx) => selections.fence(trx, request, use));
    },
    async sealer(request, routing) {
      await selections.qualify(routing);
      return (trx, task) => selections.seal(trx, request, task);
    },
    isSealed: (taskId) => selections.isSealed(taskId),
    forLaunch: (task) => prepareLaunch({ ...parts, catalog, selections, staging }, task),
    secrets() {
      try {
        return catalog.secrets();
      } catch (error) {
        // A broken catalog stops only the tasks that use it.
        if (hasCode(error, 'invalid_config')) return [];
        throw error;
      }
    },
    start() {
      sweeps = [
        periodically('Sweeping staged skills', SWEEP_EVERY_MS, logger, () => staging.sweep()),
        periodically('Settling abandoned extension grants', SWEEP_EVERY_MS, logger, () => settleAbandonedGrants(parts)),
      ];
    },
    async stop() {
      await Promise.all(sweeps.map((sweep) => sweep.stop()));
    },
  };
}
