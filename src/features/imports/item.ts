import type { TaskImport } from '../../contract/index.js';
import type { ItemKind, ItemStatus } from '../../engine/work-items/index.js';
import { setDraftingTask } from './store.js';
import type { Imports } from './types.js';

const CREATING_RECHECK_MS = 5000;

const statuses: Record<TaskImport['status'], ItemStatus> = {
  drafting: { state: 'working', reason: null },
  preview: { state: 'needs_person', reason: 'approval' },
  creating: { state: 'working', reason: null },
  failed: { state: 'needs_person', reason: 'failed' },
  done: { state: 'done', reason: null },
};

export function importKind(imports: Imports): ItemKind {
  return {
    name: 'import',
    async reconcile({ key }) {
      const { status, items } = await imports.get(key);
      // Whoever approved only some of the items has decided on the rest too.
      const isDecided = status === 'preview' && items.some(({ state }) => state === 'created');
      const againAt = status === 'creating' ? Date.now() + CREATING_RECHECK_MS : undefined;
      return { status: statuses[isDecided ? 'done' : status], againAt };
    },
    // A retry or a replacement takes its predecessor's place.
    async announce(trx, task) {
      if (task.state === 'queued') await setDraftingTask(trx, String(task.input.importId), task.id);
    },
  };
}
