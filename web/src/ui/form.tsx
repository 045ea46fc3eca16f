import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { createContext, use, useRef, useState } from 'react';
import { SessionContext, useRefresh } from '../api';
import { Button } from './button';
import { CloseDialog } from './dialog';
import { keepField, readDraft, useRestoredDraft } from './draft';
import { FormValues } from './form-values';
import { refusalOf } from './refusal';
import { ErrorNotice, Notice } from './states';
import { useToast } from './toasts';

/** The name of the field that the service refused. */
export const InvalidField = createContext<string | undefined>(undefined);

interface Props<Revision> {
  /** `seen` is the revision that was on the page when the dialog opened or typing began. */
  onSubmit(values: FormValues, seen: Revision): Promise<unknown>;
  submitLabel: string;
  /** Of what it edits, as it is now. */
  revision?: Revision;
  /** A name under which what is typed survives Back, Escape and a reload. Not for a form that takes a secret. */
  draft?: string;
  /** Announced after success. */
  done?: string;
  danger?: boolean;
  /** Leaves the dialog around it open after success, to show a result. */
  keepOpen?: boolean;
  /** Empties the fields after success. */
  reset?: boolean;
  /** More buttons beside the submit button. */
  actions?: ReactNode;
  children?: ReactNode;
}

/** Submits once at a time, keeps what was typed after a refusal, and refreshes the page's data after success. */
export function Form<Revision extends string | number | undefined = undefined>(props: Props<Revision>) {
  const { onSubmit, submitLabel, revision, draft, done, danger, keepOpen, reset, actions, children } = props;
  const form = useRef<HTMLFormElement>(null);
  const isSending = useRef(false);
  const closeDialog = use(CloseDialog);
  const toast = useToast();
  const refresh = useRefresh();
  const memberId = use(SessionContext)?.member.id;
  const draftKey = draft && `draft ${memberId} ${draft}`;
  // Until it is set, the fields follow the service.
  const [seen, setSeen] = useState(
    () => (readDraft(draftKey)?.revision as Revision) ?? (closeDialog ? revision : undefined),
  );
  const [shown, setShown] = useState({ revision, generation: 0 });
  if (seen === undefined && shown.revision !== revision) setShown({ revision, generation: shown.generation + 1 });
  useRestoredDraft(form, draftKey);

  const discardDraft = () => draftKey && sessionStorage.removeItem(draftKey);
  const mutation = useMutation({
    mutationFn: ([values, saw]: [FormValues, Revision | undefined]) => onSubmit(values, (saw ?? revision) as Revision),
    async onSuccess() {
      discardDraft();
      if (done) toast(done);
      if (reset) form.current?.reset();
      if (!keepOpen) closeDialog?.();
      const refreshed = refresh();
      if (revision !== undefined) await refreshed;
      setSeen(undefined);
    },
    onError: (error) => void (refusalOf(error, null).isStale && refresh()),
    onSettled() {
      isSending.current = false;
    },
  });

  function send(saw: Revision | undefined) {
    if (isSending.current || !form.current) return;
    isSending.current = true;
    mutation.mutate([new FormValues(new FormData(form.current)), saw]);
  }

  function showNewer() {
    discardDraft();
    mutation.reset();
    setSeen(closeDialog ? revision : undefined);
    setShown({ revision, generation: shown.generation + 1 });
  }

  const refusal = mutation.error && refusalOf(mutation.error, form.current);
  const hasFields = form.current?.querySelector('input, textarea, select');
  const staleChoices = (
    <>
      <Button onClick={showNewer}>Show the newer version</Button>
      {hasFields && <Button onClick={() => send(revision)}>Save mine over it</Button>}
    </>
  );
  return (
    <form
      ref={form}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the events of a form in a dialog on to a form around the dialog's button.
        event.stopPropagation();
        send(seen);
      }}
      onInput={(event) => {
        event.stopPropagation();
        setSeen(seen ?? revision);
        if (draftKey) keepField(draftKey, event.target as HTMLInputElement, seen ?? revision);
      }}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      }}
    >
      <InvalidField key={shown.generation} value={refusal?.field}>
        {children}
      </InvalidField>
      {refusal?.isStale ? (
        <Notice tone="danger" actions={staleChoices}>
          {`This was changed while you had it open, so nothing was saved.${hasFields ? ' What you typed is still here.' : ''}`}
        </Notice>
      ) : (
        mutation.error && <ErrorNotice error={mutation.error} message={refusal?.message} />
      )}
      <div className="row">
        <Button type="submit" variant={danger ? 'danger' : 'primary'} aria-busy={mutation.isPending}>
          {submitLabel}
        </Button>
        {closeDialog && !keepOpen && (
          <Button
            onClick={() => {
              discardDraft();
              closeDialog();
            }}
          >
            Cancel
          </Button>
        )}
        {actions}
      </div>
    </form>
  );
}
