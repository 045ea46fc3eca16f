import { useOperation } from '../../api';
import type { Artifact } from '../../contract';
import { artifactKind } from '../../contract';
import { Card } from '../../ui';

const captions: Record<Artifact['source'], string> = {
  base: "Before: made by the base's code",
  checks: "After: made by this change's code",
  agent: 'Made by the agent',
};

function Shown({ artifact: { name, source, url } }: { artifact: Artifact }) {
  const kind = artifactKind(name);
  return (
    <figure className="artifact">
      <figcaption className="hint">{captions[source]}</figcaption>
      {kind === 'video' ? (
        <video src={url} controls muted preload="metadata" />
      ) : (
        <a href={url} target="_blank" rel="noreferrer">
          {kind === 'image' ? (
            <img src={url} alt={`${name}. ${captions[source]}`} loading="lazy" />
          ) : (
            `${kind === 'text' ? 'Open' : 'Download'} ${name}`
          )}
        </a>
      )}
    </figure>
  );
}

export function Artifacts({ taskId }: { taskId: string }) {
  const artifacts = useOperation('getTask', { id: taskId }).data?.artifacts ?? [];
  if (artifacts.length === 0) return null;
  const order = Object.keys(captions);
  return (
    <Card title="Screenshots and files" description="None of these counts toward the verdict." flush>
      <ul className="list">
        {[...new Set(artifacts.map(({ name }) => name))].map((name) => (
          <li key={name} className="stack tight">
            <code>{name}</code>
            <div className="grid">
              {artifacts
                .filter((artifact) => artifact.name === name)
                .sort((one, other) => order.indexOf(one.source) - order.indexOf(other.source))
                .map((artifact) => (
                  <Shown key={artifact.url} artifact={artifact} />
                ))}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
