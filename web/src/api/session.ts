import { createContext, use } from 'react';
import type { Member, OutputOf, Permission } from '../contract';

export type SignedIn = OutputOf<'getSession'> & { member: Member };

export const SessionContext = createContext<SignedIn | null>(null);

export function useSession(): SignedIn {
  const session = use(SessionContext);
  if (!session) throw new Error('Only a page inside the shell has a session.');
  return session;
}

/** Only for hiding what would be refused: the service decides. */
export function useCan() {
  const { permissions } = useSession();
  return (permission: Permission) => permissions.includes(permission);
}
