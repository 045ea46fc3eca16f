import { useOperation } from '../../api';
import type { ExtensionProfile, ExtensionServer } from '../../contract';
import { Facts, Loaded, Time } from '../../ui';
import { Actor } from './actor';
import { Group } from './group';

function describeServer(server: ExtensionServer): string {
  const facts = [
    server.kind === 'https' ? server.url : `catalog entry ${server.catalogId} at ${server.digest.slice(0, 12)}`,
    server.capability,
    server.kind === 'https' && server.authentication.fields.length > 0 && 'with a token',
    server.kind === 'https' && server.streaming && 'streaming',
    !server.enabled && 'disabled',
  ];
  return `${facts.filter(Boolean).join(', ')}. Tools: ${server.tools.join(', ')}`;
}

function Revision({ profile }: { profile: ExtensionProfile }) {
  const skills = useOperation('listSkills', {}, { live: false }).data?.skills;
  const repositories = useOperation('listRepositories', {}, { live: false }).data?.repositories;
  const nameOf = (id: string, known: { id: string; name: string }[] = []) =>
    known.find((item) => item.id === id)?.name ?? id;
  const facts = {
    Saved: (
      <span>
        <Time at={profile.savedAt} /> by <Actor id={profile.actorId} />
      </span>
    ),
    Name: `${profile.name}${profile.enabled ? '' : ' (disabled)'}`,
    Agents: profile.agents.join(', '),
    Repositories: profile.repositoryIds.map((id) => nameOf(id, repositories)).join(', '),
    ...Object.fromEntries(profile.servers.map((server) => [`Server ${server.name}`, describeServer(server)])),
    Skills: profile.skills.map(({ id, digest }) => `${nameOf(id, skills)} (${digest.slice(0, 12)})`).join(', '),
  };
  return (
    <Group title={`Revision ${profile.revision}`}>
      <Facts facts={facts} />
    </Group>
  );
}

export function History({ id }: { id: string }) {
  return (
    <Loaded query={useOperation('listExtensionRevisions', { id }, { live: false })}>
      {({ revisions }) => (
        <div className="stack">
          {revisions.map((profile) => (
            <Revision key={profile.revision} profile={profile} />
          ))}
        </div>
      )}
    </Loaded>
  );
}
