import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { Navigate, useLocation } from 'react-router';
import { api } from '../api';
import type { Member } from '../contract';
import { type OutputOf, signInFailures } from '../contract';
import { forgeNames } from '../forge-names';
import { Card, CopyText, Form, LinkButton, Loaded, Notice } from '../ui';
import { Brand } from './sidebar';

export function Gate({ title, children }: { title: string; children: ReactNode }) {
  useEffect(() => {
    document.title = `${title} · Pullwright`;
  }, [title]);
  return (
    <main className="gate">
      <Brand />
      <Card>
        <h1>{title}</h1>
        {children}
      </Card>
    </main>
  );
}

/** It waits for a click, so that a chat program's preview does not use the link up. */
function RedeemLink({ code, present }: { code: string; present: Member | null }) {
  const query = useQuery({
    queryKey: ['describeLink', code],
    queryFn: () => api.describeLink({ code }),
    staleTime: 'static',
  });
  async function redeem() {
    await api.redeemLink({ code });
    // A new page holds nothing of whoever was signed in before.
    location.replace('/');
  }
  return (
    <Gate title="Welcome">
      <Loaded query={query}>
        {({ name, isInvitation }) => (
          <Form
            onSubmit={redeem}
            submitLabel="Sign in"
            actions={present && <LinkButton to="/">Stay {present.name}</LinkButton>}
          >
            <p>
              This link {isInvitation ? 'makes you a member, and ' : ''}signs you in as <strong>{name}</strong> on this
              browser. It works once.
            </p>
            {present && (
              <Notice tone="warning">
                You are signed in as {present.name}, and this ends that session. If the link is for someone else, send
                it to them.
              </Notice>
            )}
          </Form>
        )}
      </Loaded>
    </Gate>
  );
}

export function SignIn({ session }: { session: OutputOf<'getSession'> }) {
  const { pathname, search, hash } = useLocation();
  const isOwnPage = pathname === '/sign-in';
  const key = isOwnPage && new URLSearchParams(search).get('error');
  const failure = Object.entries(signInFailures).find(([name]) => name === key)?.[1];
  if (isOwnPage && hash.length > 1) return <RedeemLink key={hash} code={hash.slice(1)} present={session.member} />;
  if (session.member && !failure) return <Navigate to="/" replace />;

  const next = new URLSearchParams({ next: isOwnPage ? '/' : pathname + search });
  return (
    <Gate title="Sign in">
      {failure && <Notice tone="danger">{failure}</Notice>}
      {session.signInMethods.map(({ forge, url }) => (
        <a key={forge} className="button primary" href={`${url}?${next}`}>
          Continue with {forgeNames[forge]}
        </a>
      ))}
      <p className="muted">
        {session.signInMethods.length > 0 ? 'Or open' : 'Open'} a one-time link from an administrator. If you run this
        service, this command prints one on its machine:
      </p>
      <CopyText>pullwright sign-in</CopyText>
    </Gate>
  );
}
