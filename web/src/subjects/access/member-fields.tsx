import { useState } from 'react';
import { useOperation } from '../../api';
import { type Member, type Role, roleSchema } from '../../contract';
import { Checkbox, type FormValues, Loaded, Select, TextField } from '../../ui';

export const roleNames: Record<Role, string> = { member: 'Member', administrator: 'Administrator' };

const roleHints: Record<Role, string> = {
  member: 'Starts and follows tasks in the repositories chosen here.',
  administrator: 'Sees every repository, and manages agents, settings and members.',
};

export function readMember(values: FormValues) {
  return {
    name: values.text('name'),
    role: roleSchema.parse(values.text('role')),
    repositories: values.all('repositories'),
  };
}

export function MemberFields({ member }: { member?: Member }) {
  const query = useOperation('listRepositories', { removed: true }, { live: false });
  const [role, setRole] = useState(member?.role ?? 'member');
  return (
    <>
      <TextField label="Name" name="name" required maxLength={100} defaultValue={member?.name} />
      <Select
        label="Role"
        name="role"
        value={role}
        options={Object.entries(roleNames).map(([value, label]) => ({ value, label }))}
        hint={roleHints[role]}
        onChange={(event) => setRole(roleSchema.parse(event.target.value))}
      />
      <fieldset hidden={role === 'administrator'}>
        <legend>Repositories</legend>
        <Loaded query={query}>
          {({ repositories }) => (
            <div className="stack tight">
              {repositories.length === 0 && <p className="hint">There are none yet.</p>}
              {repositories
                .filter(({ id, watched }) => watched || member?.repositoryIds.includes(id))
                .map(({ id, name, watched }) => (
                  <Checkbox
                    key={id}
                    label={watched ? name : `${name} (removed; its history)`}
                    name="repositories"
                    value={id}
                    defaultChecked={member?.repositoryIds.includes(id)}
                  />
                ))}
            </div>
          )}
        </Loaded>
      </fieldset>
    </>
  );
}
