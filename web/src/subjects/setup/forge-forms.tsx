import { api } from '../../api';
import type { HostedForge, OutputOf } from '../../contract';
import { forgeNames } from '../../forge-names';
import { CopyText, Form, type FormValues, TextField } from '../../ui';

export type Connection = OutputOf<'connectForge'>;

const hints: Record<HostedForge, { url: string; token: string }> = {
  github: {
    url: "For GitHub Enterprise, its API's address.",
    token: 'It needs write access to contents, issues and pull requests.',
  },
  gitea: {
    url: 'Of Gitea or Forgejo, such as https://git.example.com.',
    token: "A bot account's, with write:repository, write:issue and read:user.",
  },
  gitlab: {
    url: 'https://gitlab.com, or the address of your own.',
    token: 'A project, group or personal access token with the scope api and at least the Developer role.',
  },
};

const secret = { type: 'password', autoComplete: 'new-password', required: true };

export function TokenForm({ connection: { forge, url, revision } }: { connection: Connection }) {
  return (
    <Form
      submitLabel="Connect"
      revision={revision}
      onSubmit={(values, seen) =>
        api.connectForge({ forge, revision: seen, url: values.optional('url'), token: values.text('token') })
      }
    >
      <TextField
        label="Address"
        name="url"
        type="url"
        required={forge !== 'github'}
        defaultValue={url ?? ''}
        hint={hints[forge].url}
      />
      <TextField label="Access token" name="token" hint={hints[forge].token} {...secret} />
    </Form>
  );
}

export function SignInForm({ connection: { forge, callbackUrl, revision } }: { connection: Connection }) {
  return (
    <Form
      submitLabel="Save sign-in"
      revision={revision}
      onSubmit={(values, seen) =>
        api.connectForge({
          forge,
          revision: seen,
          clientId: values.text('clientId'),
          clientSecret: values.text('clientSecret'),
        })
      }
    >
      <p className="muted">Register an OAuth application on {forgeNames[forge]} with this callback address:</p>
      <CopyText>{callbackUrl}</CopyText>
      <TextField label="Client ID" name="clientId" required />
      <TextField label="Client secret" name="clientSecret" {...secret} />
    </Form>
  );
}

/** GitHub takes a manifest only as a form that the browser itself posts. */
async function goToGitHub(values: FormValues) {
  const { action, manifest } = await api.startGitHubApp({ organization: values.optional('organization') });
  const form = Object.assign(document.createElement('form'), { action, method: 'post', hidden: true });
  form.append(Object.assign(document.createElement('input'), { name: 'manifest', value: manifest }));
  document.body.append(form);
  form.submit();
}

export function GitHubAppForm() {
  return (
    <Form submitLabel="Continue to GitHub" onSubmit={goToGitHub} keepOpen>
      <p className="muted">GitHub asks you to name the App and choose its repositories, then sends you back here.</p>
      <TextField label="Organization" name="organization" hint="Leave it empty for your personal account." />
    </Form>
  );
}
