import { api, useOperation, useRefresh } from '../../api';
import type { OutputOf } from '../../contract';
import { Form, type FormValues, Loaded, sentenceCase } from '../../ui';
import { type Group, groups } from './groups';
import { changeOf, type Setting, SettingField } from './setting-field';

function settingsOf(group: Group, all: OutputOf<'listSettings'>['settings']): Setting[] {
  const listed = Object.entries(group.looks).flatMap(([key, look]) =>
    all.filter((setting) => setting.key === key).map((setting) => ({ ...setting, ...look })),
  );
  const rest = all.filter(({ key }) => group.takesRest && !groups.some(({ looks }) => key in looks));
  return [...listed, ...rest.map((setting) => ({ ...setting, label: sentenceCase(setting.key) }))];
}

export function SettingsForm({ group }: { group: Group }) {
  const query = useOperation('listSettings', {}, { live: false });
  const refresh = useRefresh();
  async function save(settings: Setting[], values: FormValues) {
    for (const setting of settings) {
      const value = changeOf(setting, values);
      if (value === undefined) continue;
      await api.updateSetting({ key: setting.key, value });
      // It is stored even if the next one is refused.
      void refresh();
    }
  }
  return (
    <Loaded query={query}>
      {(data) => {
        const settings = settingsOf(group, data.settings);
        return (
          <Form submitLabel="Save" done="Saved." onSubmit={(values) => save(settings, values)}>
            {settings.map((setting) => (
              <SettingField key={setting.key} setting={setting} />
            ))}
          </Form>
        );
      }}
    </Loaded>
  );
}
