import { ArrowDown, ArrowUp, ExternalLink } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import { api, useOperation, useRefresh } from '../../api';
import type { LoginSession } from '../../contract';
import { ActionButton, Form, LinkButton, Loaded, Notice, Scrolling, TextField } from '../../ui';

const POLL_MS = 700;

function Outcome({ session: { state, error } }: { session: LoginSession }) {
  const refresh = useEffectEvent(useRefresh());
  useEffect(() => void refresh(), []);
  if (state === 'succeeded') return <Notice tone="success">The agent is logged in.</Notice>;
  return <Notice tone="danger">{error ?? 'The login failed; close this and try again.'}</Notice>;
}

function Conversation(ids: { agentId: string; sessionId: string }) {
  const query = useOperation('getAgentLogin', ids, {
    refetchInterval: (session) => session?.state === 'running' && POLL_MS,
  });
  const press = (key: 'up' | 'down') => () => api.sendAgentLoginInput({ ...ids, key });
  const actions = (
    <>
      <ActionButton icon={ArrowUp} aria-label="Press the up arrow" action={press('up')} />
      <ActionButton icon={ArrowDown} aria-label="Press the down arrow" action={press('down')} />
      <ActionButton action={() => api.cancelAgentLogin(ids)}>End login</ActionButton>
    </>
  );
  return (
    <Loaded query={query}>
      {(session) => (
        <div className="stack">
          <Scrolling label="What the agent's login prints" className="login-output">
            <pre>{session.output || 'Starting…'}</pre>
          </Scrolling>
          {session.state === 'running' ? (
            <>
              <div className="row">
                {session.urls.map((url) => (
                  <LinkButton key={url} icon={ExternalLink} to={url} target="_blank" rel="noreferrer">
                    Open {URL.parse(url)?.host}
                  </LinkButton>
                ))}
              </div>
              <Form
                submitLabel="Send"
                keepOpen
                reset
                actions={actions}
                onSubmit={(values) => api.sendAgentLoginInput({ ...ids, text: values.text('text') })}
              >
                <TextField label="Code or answer" name="text" hint="Sending nothing presses Enter." />
              </Form>
            </>
          ) : (
            <Outcome session={session} />
          )}
        </div>
      )}
    </Loaded>
  );
}

export function Login({ agentId }: { agentId: string }) {
  const [sessionId, setSessionId] = useState<string>();
  if (sessionId) return <Conversation agentId={agentId} sessionId={sessionId} />;
  return (
    <Form
      submitLabel="Start login"
      keepOpen
      onSubmit={async () => setSessionId((await api.startAgentLogin({ agentId })).id)}
    >
      <p className="muted">
        This runs the agent's own login on the service's machine. Open the address that it prints, and paste back a code
        if it asks for one.
      </p>
    </Form>
  );
}
