import { useOperation } from '../../api';
import type { TaskDetail } from '../../contract';
import { Card, Scrolling } from '../../ui';

/** As it was typed, and only if it says more than the title. */
export function Instruction({ task: { id, title } }: { task: TaskDetail }) {
  const text = useOperation('getTaskInstruction', { id }, { live: false }).data?.instruction?.trim();
  if (!text || text === title) return null;
  return (
    <Card title="Instruction">
      <Scrolling label="Instruction text" className="task-instruction plain-text">
        {text}
      </Scrolling>
    </Card>
  );
}
