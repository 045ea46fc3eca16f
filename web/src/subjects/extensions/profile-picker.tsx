import { useState } from 'react';
import { useOperation } from '../../api';
import { type ExtensionProfile, extensionSelectionSchema, selectionOf } from '../../contract';
import { Checkbox, type FormValues, Select } from '../../ui';

const optionOf = (profile: ExtensionProfile) => ({
  value: JSON.stringify(selectionOf(profile)),
  label: `${profile.name} (revision ${profile.revision})`,
});

export function readProfileChoice(values: FormValues) {
  const chosen = values.optional('extensionProfile');
  if (!chosen) return {};
  return {
    extensionProfile: extensionSelectionSchema.parse(JSON.parse(chosen)),
    allowExtensionWrites: values.flag('allowExtensionWrites'),
  };
}

export function ProfilePicker({ repository }: { repository: string }) {
  const [chosen, choose] = useState<ExtensionProfile>();
  const { data } = useOperation('listExtensionProfiles', {}, { live: false });
  const usable = (data?.profiles ?? []).filter(
    ({ enabled, repositoryIds }) => enabled && (repositoryIds.length === 0 || repositoryIds.includes(repository)),
  );
  // A choice that has become stale stays, for the service to refuse, rather than silently turning into another.
  const offered = new Map(
    [...usable, ...(chosen ? [chosen] : [])].map((profile) => [optionOf(profile).value, profile]),
  );
  if (offered.size === 0) return null;
  const value = chosen ? optionOf(chosen).value : '';
  const writers = chosen?.servers.filter(({ enabled, capability }) => enabled && capability === 'write') ?? [];
  return (
    <>
      <Select
        label="Extension profile"
        name="extensionProfile"
        value={value}
        options={[{ value: '', label: 'None' }, ...[...offered.values()].map(optionOf)]}
        hint={`MCP servers and skills for ${chosen?.agents.join(' or ') || 'Claude Code or Codex'}. A retry runs without them.`}
        onChange={(event) => choose(offered.get(event.target.value))}
      />
      {writers.length > 0 && (
        <Checkbox
          key={value}
          label="Allow write servers"
          name="allowExtensionWrites"
          hint={`Lets this task change things through ${writers.map(({ name }) => name).join(', ')}. Unticked, they are left out.`}
        />
      )}
    </>
  );
}
