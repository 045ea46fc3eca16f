import { useState } from 'react';
import { type CatalogItem, capabilitySchema, type ExtensionProfileInput, type ExtensionServer } from '../../contract';
import { Button, Checkbox, type FormValues, plural, Select, TextField } from '../../ui';

export interface ServerDraft {
  key: number;
  kind: ExtensionServer['kind'];
  saved?: ExtensionServer;
}

const fieldsOf = (draft: ServerDraft) => (name: string) => `server-${draft.key}-${name}`;

export function readServer(draft: ServerDraft, values: FormValues): ExtensionProfileInput['servers'][number] {
  const field = fieldsOf(draft);
  const common = {
    name: values.text(field('name')).trim(),
    enabled: values.flag(field('enabled')),
    capability: capabilitySchema.parse(values.text(field('capability'))),
  };
  if (draft.kind === 'catalog') {
    const [catalogId, digest] = [values.text(field('catalogId')), values.text(field('digest'))];
    return { kind: 'catalog', ...common, catalogId, digest, tools: values.all(field('tools')) };
  }
  return {
    kind: 'https',
    ...common,
    url: values.text(field('url')).trim(),
    tools: values.list(field('tools')),
    streaming: values.flag(field('streaming')),
    bearerToken: values.optional(field('token')) ?? (values.flag(field('removeToken')) ? null : undefined),
  };
}

function HttpsFields({ draft }: { draft: ServerDraft }) {
  const field = fieldsOf(draft);
  const saved = draft.saved?.kind === 'https' ? draft.saved : undefined;
  const usesToken = Boolean(saved?.authentication.fields.length);
  const tokenState = saved?.authentication.configured
    ? 'One is set, and is never shown. Leave this empty to keep it, unless you change the URL.'
    : usesToken
      ? 'It is missing, as after a restore; enter it again.'
      : 'Optional. It is stored encrypted, and never shown again.';
  const capabilities = [
    { value: 'read', label: 'Read' },
    { value: 'write', label: "Write: needs the run's opt-in" },
  ];
  return (
    <>
      <TextField
        label="URL"
        name={field('url')}
        type="url"
        required
        placeholder="https://mcp.example.com/mcp"
        defaultValue={saved?.url}
      />
      <div className="grid">
        <TextField
          label="Allowed tools"
          name={field('tools')}
          required
          hint="Exact names, separated by commas."
          defaultValue={saved?.tools.join(', ')}
        />
        <Select label="Capability" name={field('capability')} options={capabilities} defaultValue={saved?.capability} />
      </div>
      <TextField
        label="Bearer token"
        name={field('token')}
        type="password"
        autoComplete="new-password"
        hint={tokenState}
      />
      {usesToken && <Checkbox label="Remove the token" name={field('removeToken')} />}
      <Checkbox
        label="Allow event streams and a session"
        name={field('streaming')}
        hint="Most hosted servers need this."
        defaultChecked={saved?.streaming}
      />
    </>
  );
}

function CatalogFields({ draft, catalog }: { draft: ServerDraft; catalog: CatalogItem[] }) {
  const field = fieldsOf(draft);
  const saved = draft.saved?.kind === 'catalog' ? draft.saved : undefined;
  const [digest, setDigest] = useState(saved?.digest);
  // A changed entry is taken only when it is chosen anew.
  const outdated =
    saved && !catalog.some((item) => item.digest === saved.digest)
      ? [{ ...saved, id: saved.catalogId, secrets: null }]
      : [];
  const items = [...outdated, ...catalog];
  const item = items.find((candidate) => candidate.digest === digest) ?? items[0];
  if (!item) return null;
  const { secrets } = item;
  const hint = secrets
    ? `A ${item.capability} server with ${plural(secrets.count, 'secret')}${secrets.configured ? '' : ', which the operator has not all set'}.`
    : 'The operator has changed or removed this entry; choose an installed one.';
  const options = items.map(({ id, digest, secrets }) => ({
    value: digest,
    label: `${id} (${secrets ? digest.slice(0, 12) : 'outdated'})`,
  }));
  return (
    <>
      <Select
        label="Catalog entry"
        name={field('digest')}
        options={options}
        value={item.digest}
        hint={hint}
        onChange={(event) => setDigest(event.target.value)}
      />
      <input type="hidden" name={field('catalogId')} value={item.id} />
      <input type="hidden" name={field('capability')} value={item.capability} />
      {item.tools.map((tool) => (
        <Checkbox
          key={tool}
          label={`Allow ${tool}`}
          name={field('tools')}
          value={tool}
          defaultChecked={saved?.tools.includes(tool)}
        />
      ))}
    </>
  );
}

export function ServerFields({
  draft,
  catalog,
  onRemove,
}: {
  draft: ServerDraft;
  catalog: CatalogItem[];
  onRemove(): void;
}) {
  const field = fieldsOf(draft);
  return (
    <>
      <TextField
        label="Server name"
        name={field('name')}
        required
        pattern="[a-z][a-z0-9_\-]{0,39}"
        hint="Lower-case letters, digits, - and _."
        defaultValue={draft.saved?.name}
      />
      {draft.kind === 'https' ? <HttpsFields draft={draft} /> : <CatalogFields draft={draft} catalog={catalog} />}
      <div className="row spread">
        <Checkbox label="Server is enabled" name={field('enabled')} defaultChecked={draft.saved?.enabled ?? true} />
        <Button variant="quiet" onClick={onRemove}>
          Remove server
        </Button>
      </div>
    </>
  );
}
