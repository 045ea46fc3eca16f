import { useOperation } from '../../api';
import type { LiveStep } from '../../contract';
import { Badge, Loaded, Message } from '../../ui';

const statuses = {
  ok: <Badge tone="success">OK</Badge>,
  warning: <Badge tone="warning">Warning</Badge>,
  problem: <Badge tone="danger">Problem</Badge>,
  skipped: <Badge>Skipped</Badge>,
};

export function Findings({ findings }: { findings: LiveStep[] }) {
  return findings.map(({ subject, status, detail, remedy }) => (
    <div key={subject + detail} className="finding">
      {statuses[status]}
      <div>
        <strong>{subject}</strong>
        <p className="muted">
          <Message>{detail}</Message>
        </p>
        {remedy && (
          <p>
            <Message>{remedy}</Message>
          </p>
        )}
      </div>
    </div>
  ));
}

export function Health() {
  const query = useOperation('diagnose', {}, { live: false });
  return <Loaded query={query}>{({ findings }) => <Findings findings={findings} />}</Loaded>;
}
