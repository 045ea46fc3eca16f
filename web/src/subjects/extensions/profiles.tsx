import { Plus, Puzzle, Trash2 } from 'lucide-react';
import { api, useOperation } from '../../api';
import type { ExtensionProfile } from '../../contract';
import { ActionButton, Badge, DialogButton, Empty, Loaded, plural, Table, Time } from '../../ui';
import { Connectivity } from './connectivity';
import { History } from './history';
import { ProfileEditor } from './profile-editor';

function About({ profile: { name, servers, skills, revision, savedAt } }: { profile: ExtensionProfile }) {
  return (
    <div>
      <strong>{name}</strong>
      <p className="hint">
        {plural(servers.length, 'server')}, {plural(skills.length, 'skill')} · Revision {revision},{' '}
        <Time at={savedAt} />
      </p>
    </div>
  );
}

function State({ profile: { enabled, servers } }: { profile: ExtensionProfile }) {
  if (!enabled) return <Badge>Disabled</Badge>;
  const lacksToken = servers.some(
    (server) =>
      server.kind === 'https' &&
      server.enabled &&
      server.authentication.fields.length > 0 &&
      !server.authentication.configured,
  );
  return lacksToken ? <Badge tone="warning">Token missing</Badge> : <Badge tone="success">Enabled</Badge>;
}

function Actions({ profile }: { profile: ExtensionProfile }) {
  const { name, profileId: id } = profile;
  return (
    <>
      <DialogButton
        wide
        title={`Edit ${name}`}
        aria-label={`Edit ${name}`}
        content={<ProfileEditor profile={profile} />}
      >
        Edit
      </DialogButton>
      <DialogButton title={`Connectivity of ${name}`} aria-label={`Check ${name}`} content={<Connectivity id={id} />}>
        Check
      </DialogButton>
      <DialogButton wide title={`History of ${name}`} aria-label={`History of ${name}`} content={<History id={id} />}>
        History
      </DialogButton>
      <ActionButton
        variant="quiet"
        icon={Trash2}
        aria-label={`Delete ${name}`}
        action={() => api.deleteExtensionProfile({ id })}
        done={`Deleted ${name}`}
        confirm={{
          title: `Delete ${name}?`,
          body: 'Queued tasks that selected it will fail. Agents that are running keep it.',
          label: 'Delete',
        }}
      />
    </>
  );
}

export function Profiles() {
  const query = useOperation('listExtensionProfiles', {}, { live: false });
  return (
    <>
      <div className="row spread">
        <h3>Profiles</h3>
        <DialogButton wide icon={Plus} title="New profile" content={<ProfileEditor />}>
          New profile
        </DialogButton>
      </div>
      <Loaded query={query}>
        {({ profiles }) => (
          <Table
            label="Extension profiles"
            rows={profiles}
            rowKey={({ profileId }) => profileId}
            empty={<Empty icon={Puzzle} title="No profiles yet" />}
            columns={[
              { header: 'Profile', cell: (profile) => <About profile={profile} /> },
              { header: 'State', cell: (profile) => <State profile={profile} /> },
              { header: 'Actions', kind: 'actions', cell: (profile) => <Actions profile={profile} /> },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}
