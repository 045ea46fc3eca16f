import { messageOf } from '../../contract/index.js';
import type { Messages } from '../conversation/index.js';
import type { Holds } from '../holds/index.js';
import type { Topic } from '../scheduler/index.js';
import { RECONCILE_TOPIC, type WorkItems } from './work-items.js';

export function reconcileTopic({
  workItems,
  holds,
  messages,
}: {
  workItems: WorkItems;
  holds: Holds;
  messages: Messages;
}): Topic {
  return {
    name: RECONCILE_TOPIC,
    async run(id, run) {
      await messages.continueAnswered(id);
      const item = await workItems.get(id);
      return holds.unlessHeld(item.repositoryId, async () => {
        const { status, againAt = null } = await workItems.kindOf(item.kind).reconcile(item, run);
        await workItems.storeStatus(id, status);
        return againAt;
      });
    },
    async notice(id, error) {
      const { title, repositoryId } = await workItems.get(id);
      return {
        key: `reconcile:${id}:${new Date().toISOString().slice(0, 10)}`,
        severity: 'error',
        title: `Cannot go on: ${title}`,
        body: `${messageOf(error)} It is tried again by itself.`,
        repositoryId,
      };
    },
  };
}
