import { api, useCan } from '../../api';
import type { Repository } from '../../contract';
import { ActionButton, Card } from '../../ui';

export function DefaultAgent({ repository: { id, defaultAgent } }: { repository: Repository }) {
  const reset = useCan()('instance.manage_repositories') && (
    <ActionButton action={() => api.updateRepository({ repository: id, defaultAgent: null })}>
      Use the instance's
    </ActionButton>
  );
  return (
    <Card title="Default agent" description="For work that names neither an agent nor a model." actions={reset}>
      <p className="mono">{[defaultAgent?.agent, defaultAgent?.model].filter(Boolean).join(':')}</p>
    </Card>
  );
}
