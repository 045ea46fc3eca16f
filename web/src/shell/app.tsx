import { useLocation } from 'react-router';
import { SessionContext, useOperation } from '../api';
import { ErrorNotice } from '../ui';
import { Shell } from './shell';
import { Gate, SignIn } from './sign-in';

export function App() {
  const { pathname } = useLocation();
  const { data: session, error, refetch } = useOperation('getSession', {}, { live: false });
  if (!session) {
    return (
      error && (
        <Gate title="Cannot reach the service">
          <ErrorNotice error={error} retry={refetch} />
        </Gate>
      )
    );
  }
  if (!session.member || pathname === '/sign-in') return <SignIn session={session} />;
  return (
    <SessionContext value={{ ...session, member: session.member }}>
      <Shell />
    </SessionContext>
  );
}
