import { api, useOperation } from '../../api';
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
  function save(settings: Setting[], values: FormValues, seen: string) {
    const revisions = seen.split(' ');
    const changes = settings.flatMap((setting, at) => {
      const value = changeOf(setting, values);
      return value === undefined ? [] : { key: setting.key, value, revision: revisions[at] };
    });
    return api.updateSettings({ changes });
  }
  return (
    <Loaded query={query}>
      {(data) => {
        const settings = settingsOf(group, data.settings);
        return (
          <Form
            submitLabel="Save"
            done="Saved."
            revision={settings.map(({ revision }) => revision).join(' ')}
            draft={`settings ${group.title}`}
            onSubmit={(values, seen) => save(settings, values, seen)}
          >
            {settings.map((setting) => (
              <SettingField key={setting.key} setting={setting} />
            ))}
          </Form>
        );
      }}
    </Loaded>
  );
}
