import parseDiff from 'parse-diff';
import { Link, useParams } from 'react-router';
import { useOperation } from '../../api';
import { Card, Loaded, Page } from '../../ui';
import { Hunks } from '../tasks/changes/patch';
import { AttemptBadge } from './badges';

function Diff({ text }: { text: string }) {
  return text.split(/^(?=diff --git )/m).flatMap((patch) => {
    const [file] = parseDiff(patch);
    const path = file?.deleted ? file.from : file?.to;
    return file ? (
      <div key={patch.split('\n', 1)[0] + String(file.deleted)}>
        <p className="mono">{path}</p>
        <Hunks pages={[{ patch }]} />
      </div>
    ) : (
      []
    );
  });
}

export function CommitPage() {
  const { id = '', commit = '' } = useParams();
  const found = useOperation('getReplay', { id }).data?.commits.find((each) => each.commit === commit);
  const query = useOperation('getReplayDiffs', { id, commit });
  return (
    <Page
      title={found?.subject || 'Commit'}
      description={found && `${commit.slice(0, 7)} makes these pass: ${found.tests.join(', ')}`}
      back={{ to: `/replays/${id}`, label: 'Replay' }}
    >
      <Loaded query={query}>
        {({ real, agents }) => (
          <div className="replay-diffs">
            <Card title="The real change">
              <Diff text={real} />
            </Card>
            <div className="stack">
              {found?.attempts.map(({ name, result, reason, taskId }) => (
                <Card key={name} title={name} actions={<AttemptBadge result={result} />}>
                  <p>
                    {reason} <Link to={`/tasks/${taskId}`}>Open its task</Link>
                  </p>
                  <Diff text={agents.find((agent) => agent.name === name)?.diff ?? ''} />
                </Card>
              ))}
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
