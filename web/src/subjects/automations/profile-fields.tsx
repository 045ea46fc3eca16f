import { useState } from 'react';
import { useCan, useOperation } from '../../api';
import { type AutomationDefinition, type ExtensionSelection, selectionOf } from '../../contract';
import { Badge, Checkbox, type FormValues, Select } from '../../ui';

const keyOf = ({ instanceId, profileId, revision }: ExtensionSelection) =>
  JSON.stringify({ instanceId, profileId, revision });

const selectionIn = (key?: string): ExtensionSelection | null => JSON.parse(key || 'null');

export const readProfile = (values: FormValues) => ({
  extensionProfile: selectionIn(values.optional('extensionProfile')),
  allowExtensionWrites: values.flag('allowExtensionWrites'),
});

function useProfiles() {
  const enabled = useCan()('instance.manage_settings');
  return useOperation('listExtensionProfiles', {}, { live: false, enabled }).data?.profiles;
}

export function ChosenProfile({ selection, mayWrite }: { selection: ExtensionSelection; mayWrite: boolean }) {
  const profiles = useProfiles();
  const current = profiles?.find(({ profileId }) => profileId === selection.profileId);
  const isStale = profiles && current?.revision !== selection.revision;
  return (
    <span>
      {current?.name} (revision {selection.revision}){mayWrite && ', may write'}{' '}
      {isStale && <Badge tone="warning">{current ? 'Outdated' : 'Deleted'}: runs fail</Badge>}
    </span>
  );
}

export function ProfileFields({ before }: { before: AutomationDefinition }) {
  const profiles = useProfiles();
  const saved = before.extensionProfile;
  const [chosenId, choose] = useState(saved?.profileId);
  // The saved revision stays chosen when there is a newer one: only a person moves to that.
  const labels = new Map(saved ? [[keyOf(saved), `The saved choice (revision ${saved.revision})`]] : []);
  for (const profile of profiles ?? []) {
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
        hint="After a profile is edited, choose its new revision here. Without the web, its servers must be on the allowlist."
        onChange={(event) => choose(selectionIn(event.target.value)?.profileId)}
      />
      {chosenId && (
        <Checkbox
          key={chosenId}
          label="Allow write servers when acting"
          name="allowExtensionWrites"
          defaultChecked={chosenId === saved?.profileId && before.allowExtensionWrites}
          hint="A report never gets them."
        />
      )}
    </>
  );
}
