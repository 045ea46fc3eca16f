import { Plus } from 'lucide-react';
import { useNavigate } from 'react-router';
import { api } from '../../api';
import { forgeNames } from '../../forge-names';
import { Checkbox, DialogButton, Form, type FormValues, plural, Select, TextField, useToast } from '../../ui';

const forges = [
  { value: '', label: 'Tell from the address' },
  ...Object.entries(forgeNames).map(([value, label]) => ({ value, label })),
];

export function AddRepository({ variant, staysOnPage }: { variant?: 'primary'; staysOnPage?: boolean }) {
  const navigate = useNavigate();
  const toast = useToast();
  async function add(values: FormValues) {
    const backfill = values.flag('backfill');
    const { repository, alreadyLabelled } = await api.addRepository({
      source: values.text('source'),
      forge: values.optional('forge'),
      backfill,
    });
    const skipped = backfill ? 0 : alreadyLabelled.length;
    toast(
      `Watching ${repository.name}.${skipped > 0 ? ` Not started: ${plural(skipped, 'issue')} labelled earlier.` : ''}`,
    );
    // A trial is free. Where there is nothing to try, the repository's page says why.
    await api.tryRepositoryChecks({ repository: repository.id }).catch(() => null);
    if (!staysOnPage) await navigate(`/repositories/${repository.id}`);
  }
  const form = (
    <Form onSubmit={add} submitLabel="Watch repository">
      <TextField
        label="Address"
        name="source"
        required
        placeholder="https://github.com/acme/shop"
        hint="A URL, owner/name, or an absolute path on the service's machine."
      />
      <Select label="Forge" name="forge" options={forges} />
      <Checkbox
        label="Also start issues that are already labelled"
        name="backfill"
        hint="Each starts a task at once, which costs money."
      />
    </Form>
  );
  return (
    <DialogButton variant={variant} icon={Plus} title="Add a repository" content={form}>
      Add repository
    </DialogButton>
  );
}
