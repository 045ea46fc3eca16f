import { type SettingEntry, settingKey } from '../../../domain/settings/index.js';
import { inTurn, requireSeen, revisionOf } from '../revisions.js';
import type { ApiParts, Handlers } from '../types.js';

const revised = (setting: SettingEntry) => ({ ...setting, revision: revisionOf(setting.value) });

export function settingHandlers({ db, settings, tasks }: ApiParts) {
  const all = async () => (await settings.list()).map(revised);

  async function store(changes: { key: string; value: unknown; revision?: string }[]) {
    const stored = await inTurn(db, async () => {
      const present = await all();
      for (const { key, revision } of changes)
        requireSeen(
          'That setting',
          revision,
          present.find((setting) => setting.key === settingKey(key)),
        );
      return settings.updateAll(changes);
    });
    if (stored.some(({ key }) => key === 'daily_max_cost_usd')) await tasks.signal('daily_budget');
    if (stored.some(({ key }) => key === 'min_free_disk_mb')) await tasks.signal('disk');
    return stored.map(revised);
  }

  async function storeOne(change: Parameters<typeof store>[0][number]) {
    const [setting] = await store([change]);
    return setting as NonNullable<typeof setting>;
  }

  return {
    listSettings: async () => ({ settings: await all() }),
    updateSetting: storeOne,
    updateSettings: async ({ changes }) => ({ settings: await store(changes) }),
    resetSetting: ({ key }) => storeOne({ key, value: null }),
  } satisfies Partial<Handlers>;
}
