import { api, useCan, useOperation } from '../../api';
import { describeShare, type Replay, type ReplayScore } from '../../contract';
import { ActionButton, Badge, Card, formatCost, formatDuration, Table } from '../../ui';

export function Scores({ replay: { agents, repositoryId } }: { replay: Replay }) {
  const canManage = useCan()('instance.manage_repositories');
  const repository = useOperation('getRepository', { repository: repositoryId }, { live: false }).data;
  function choice({ name, agent, model, isCommand }: ReplayScore) {
    if (!repository?.watched || isCommand) return null;
    const { defaultAgent, revision } = repository;
    if (defaultAgent?.agent === agent && defaultAgent.model === model) return <Badge tone="success">Default</Badge>;
    const choose = () => api.updateRepository({ repository: repositoryId, defaultAgent: { agent, model }, revision });
    return (
      canManage && (
        <ActionButton action={choose} done={`${name} is now this repository's default.`}>
          Make default
        </ActionButton>
      )
    );
  }
  return (
    <Card flush>
      <Table
        label="Agents"
        rows={agents}
        rowKey={({ name }) => name}
        columns={[
          { header: 'Agent', cell: ({ name }) => name },
          { header: 'Solved', kind: 'number', cell: ({ solved, attempted }) => `${solved} of ${attempted}` },
          { header: 'Share (95%)', kind: 'number', cell: describeShare },
          { header: 'Cost', kind: 'number', cell: formatCost },
          {
            header: 'Each solved',
            kind: 'number',
            cell: (score) => (score.solved > 0 ? formatCost({ ...score, costUsd: score.costPerSolvedUsd }) : '–'),
          },
          {
            header: 'Median time',
            kind: 'number',
            cell: ({ medianSeconds: seconds }) => (seconds === null ? '–' : formatDuration(seconds * 1000)),
          },
          { header: 'For this repository', cell: choice },
        ]}
      />
    </Card>
  );
}
