import { api, useCan, useOperation } from '../../api';
import type { WorkDetail } from '../../contract';
import { isTerminal, type OutputOf, type TaskDetail } from '../../contract';
import { ActionButton, Badge, Card, Scrolling, Time } from '../../ui';
import { useOpenTask } from './task-actions';

type DeniedHost = OutputOf<'listDeniedHosts'>['hosts'][number];

type Props = { work: WorkDetail; task: TaskDetail };

function Approval({ work, task, denied: { host, allowedFor } }: Props & { denied: DeniedHost }) {
  const open = useOpenTask();
  const canApprove = useCan()('instance.approve_hosts');
  const approve = (scope: 'task' | 'repository', retry = false) => api.approveHost({ id: task.id, host, scope, retry });
  const canRetry = work.actions.some(({ name, taskId }) => name === 'retry' && taskId === task.id);
  return (
    <div className="row">
      {allowedFor && <Badge tone="success">Allowed for this {allowedFor === 'task' ? 'run' : allowedFor}</Badge>}
      {!allowedFor && !canApprove && <Badge tone="warning">An administrator can allow it</Badge>}
      {canApprove && !allowedFor && !isTerminal(task.state) && (
        <ActionButton variant="primary" action={() => approve('task')}>
          Allow for this run
        </ActionButton>
      )}
      {canApprove && !allowedFor && canRetry && (
        <ActionButton variant="primary" action={() => approve('task', true).then(open)}>
          Allow and retry
        </ActionButton>
      )}
      {canApprove && (allowedFor ?? 'task') === 'task' && (
        <ActionButton action={() => approve('repository')}>Allow for the repository</ActionButton>
      )}
    </div>
  );
}

export function DeniedHosts({ work, task }: Props) {
  const hosts = useOperation('listDeniedHosts', { id: task.id }).data?.hosts ?? [];
  if (hosts.length === 0) return null;
  return (
    <Card title="Blocked hosts" description="The agent can send this repository's code to a host that you allow." flush>
      <Scrolling label="Hosts" className="denied-hosts">
        <ul className="list">
          {hosts.map((denied) => (
            <li key={denied.host} className="row spread">
              <div>
                <code>{denied.host}</code>
                <p className="hint">
                  {denied.approvable ? (
                    <>
                      Refused <Time at={denied.at} />
                    </>
                  ) : (
                    denied.reason
                  )}
                </p>
              </div>
              {(denied.approvable || denied.allowedFor) && <Approval work={work} task={task} denied={denied} />}
            </li>
          ))}
        </ul>
      </Scrolling>
    </Card>
  );
}
