import { useCan, useOperation } from '../../api';
import { type AutomationDefinition, type ExtensionSelection, selectionOf } from '../../model';
import { Checkbox, type FormValues, Select } from '../../ui';

const keyOf = ({ instanceId, profileId, revision }: ExtensionSelection) =>
  JSON.stringify({ instanceId, profileId, revision });

export const readProfile = (values: FormValues) => ({
  extensionProfile: JSON.parse(values.optional('extensionProfile') ?? 'null') as ExtensionSelection | null,
  allowExtensionWrites: values.flag('allowExtensionWrites'),
});

export function ProfileFields({ before }: { before: AutomationDefinition }) {
  const enabled = useCan()('instance.manage_settings');
  const { data } = useOperation('listExtensionProfiles', {}, { live: false, enabled });
  const saved = before.extensionProfile;
  // The saved revision stays chosen when there is a newer one: only a person moves to that.
  const labels = new Map(saved ? [[keyOf(saved), `The saved choice (revision ${saved.revision})`]] : []);
  for (const profile of data?.profiles ?? []) {
    if (profile.enabled) labels.set(keyOf(selectionOf(profile)), `${profile.name} (revision ${profile.revision})`);
  }
  if (labels.size === 0) return null;
  return (
    <>
      <Select
        label="Extension profile"
        name="extensionProfile"
        defaultValue={saved ? keyOf(saved) : ''}
        options={[{ value: '', label: 'None' }, ...[...labels].map(([value, label]) => ({ value, label }))]}
        hint="After a profile is edited, choose its new revision here."
      />
      <Checkbox
        label="Allow write servers when acting"
        name="allowExtensionWrites"
        defaultChecked={before.allowExtensionWrites}
        hint="A report never gets them."
      />
    </>
  );
}
