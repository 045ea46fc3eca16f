import { Unplug } from 'lucide-react';
import { api, useOperation } from '../../api';
import { forgeNames } from '../../forge-names';
import { ActionButton, Badge, DialogButton, Loaded } from '../../ui';
import { type Connection, GitHubAppForm, SignInForm, TokenForm } from './forge-forms';

function Connect({ connection }: { connection: Connection }) {
  const { forge, credentials, installUrl } = connection;
  if (credentials === 'environment') return null;
  const hasApps = forge === 'github';
  const tokenLabel = hasApps ? 'Use a token' : `Connect ${forgeNames[forge]}`;
  return (
    <>
      {installUrl && (
        <a className="button primary" href={installUrl}>
          Install the App
        </a>
      )}
      {hasApps && !credentials && !installUrl && (
        <DialogButton title="Create a GitHub App" content={<GitHubAppForm />}>
          Create a GitHub App
        </DialogButton>
      )}
      <DialogButton title={`Connect ${forgeNames[forge]}`} content={<TokenForm connection={connection} />}>
        {credentials ? 'Replace token' : tokenLabel}
      </DialogButton>
    </>
  );
}

function Forge({ connection }: { connection: Connection }) {
  const { forge, url, credentials, signIn, installUrl } = connection;
  const name = forgeNames[forge];
  const facts = [url, credentials === 'environment' && 'set in the environment', signIn && 'sign-in is on'];
  return (
    <div className="row spread">
      <div>
        <div className="row">
          <strong>{name}</strong>
          {credentials ? <Badge tone="success">Connected</Badge> : <Badge>Not connected</Badge>}
        </div>
        {credentials && <p className="hint">{facts.filter(Boolean).join(' · ')}</p>}
      </div>
      <div className="row">
        <Connect connection={connection} />
        {credentials && signIn !== 'environment' && (
          <DialogButton title={`Sign-in through ${name}`} content={<SignInForm connection={connection} />}>
            {signIn ? 'Change sign-in' : 'Set up sign-in'}
          </DialogButton>
        )}
        {(credentials === 'stored' || signIn === 'stored' || installUrl) && (
          <ActionButton
            variant="quiet"
            icon={Unplug}
            aria-label={`Disconnect ${name}`}
            action={() => api.disconnectForge({ forge })}
            confirm={{
              title: `Disconnect ${name}?`,
              body: 'The stored credentials are forgotten, and the work and sign-ins that need them stop.',
              label: 'Disconnect',
            }}
          />
        )}
      </div>
    </div>
  );
}

export function Forges() {
  const query = useOperation('listForges', {}, { live: false });
  return (
    <Loaded query={query}>
      {({ forges }) => forges.map((forge) => <Forge key={forge.forge} connection={forge} />)}
    </Loaded>
  );
}
