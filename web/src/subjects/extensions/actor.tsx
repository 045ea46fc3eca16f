import { useOperation } from '../../api';

/** A member's name, or the id of one who has left. */
export function Actor({ id }: { id: string }) {
  const { data } = useOperation('listMembers', {}, { live: false });
  return <span title={id}>{data?.members.find((member) => member.id === id)?.name ?? id}</span>;
}
