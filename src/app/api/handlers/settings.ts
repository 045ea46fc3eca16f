import type { ApiParts, Handlers } from '../types.js';

export function settingHandlers({ settings, tasks }: ApiParts) {
  async function store(key: string, value: unknown) {
    const setting = await settings.update(key, value);
    if (setting.key === 'daily_max_cost_usd') await tasks.signal('daily_budget');
    if (setting.key === 'min_free_disk_mb') await tasks.signal('disk');
    return setting;
  }

  return {
    listSettings: async () => ({ settings: await settings.list() }),
    updateSetting: ({ key, value }) => store(key, value),
    resetSetting: ({ key }) => store(key, null),
  } satisfies Partial<Handlers>;
}
