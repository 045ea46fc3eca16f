import { api, useOperation } from '../../api';
import type { InputOf } from '../../contract';
import { ActionButton, Form, type FormValues, Loaded, Notice, Select, TextField } from '../../ui';

type Webhook = InputOf<'setInboxWebhook'>;

const formats = [
  { value: 'json', label: 'JSON' },
  { value: 'slack', label: 'Slack' },
];
const severities = [
  { value: 'info', label: 'Everything' },
  { value: 'warning', label: 'Warnings and errors' },
  { value: 'error', label: 'Errors only' },
];

const save = (values: FormValues, revision: string) =>
  api.setInboxWebhook({
    revision,
    url: values.text('url').trim(),
    format: values.text('format') as Webhook['format'],
    minSeverity: values.text('minSeverity') as Webhook['minSeverity'],
  });

export function InboxWebhook() {
  const query = useOperation('getInboxWebhook', {});
  return (
    <Loaded query={query}>
      {({ host, format, minSeverity, lastError, revision }) => (
        <Form
          revision={revision}
          submitLabel="Save webhook"
          done="Saved."
          onSubmit={save}
          actions={host && <ActionButton action={() => api.removeInboxWebhook({})}>Stop sending</ActionButton>}
        >
          {host && (
            <Notice tone={lastError ? 'warning' : 'success'}>
              Inbox items go to {host}.{lastError && ` The latest delivery failed: ${lastError}`}
            </Notice>
          )}
          <TextField
            label="Webhook URL"
            name="url"
            type="url"
            required
            hint="It is kept as a secret, and not shown again."
          />
          <div className="grid">
            <Select label="Format" name="format" options={formats} defaultValue={format} />
            <Select label="Send" name="minSeverity" options={severities} defaultValue={minSeverity} />
          </div>
        </Form>
      )}
    </Loaded>
  );
}
