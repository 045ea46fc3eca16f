import { useMutation } from '@tanstack/react-query';
import { createContext, type ReactNode, type SubmitEvent, use, useRef } from 'react';
import { useRefresh } from '../api';
import { apiErrorSchema } from '../contract';
import { Button } from './button';
import { CloseDialog } from './dialog';
import { FormValues } from './form-values';
import { ErrorNotice } from './states';
import { useToast } from './toasts';

/** The name of the field that the service refused. */
export const InvalidField = createContext<string | undefined>(undefined);

interface Props {
  onSubmit(values: FormValues): Promise<unknown>;
  submitLabel: string;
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
export function Form({ onSubmit, submitLabel, done, danger, keepOpen, reset, actions, children }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const isSending = useRef(false);
  const closeDialog = use(CloseDialog);
  const toast = useToast();
  const refresh = useRefresh();
  const { mutate, isPending, error } = useMutation({
    mutationFn: (values: FormValues) => onSubmit(values),
    onSuccess() {
      if (done) toast(done);
      if (reset) form.current?.reset();
      if (!keepOpen) closeDialog?.();
      void refresh();
    },
    onSettled() {
      isSending.current = false;
    },
  });

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    // React passes the event of a form in a dialog on to a form around the dialog's button.
    event.stopPropagation();
    if (isSending.current) return;
    isSending.current = true;
    mutate(new FormValues(new FormData(event.currentTarget)));
  }

  return (
    <form
      ref={form}
      className="stack"
      onSubmit={submit}
      onKeyDown={(event) => {
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      }}
    >
      <InvalidField value={apiErrorSchema.safeParse(error?.cause).data?.field?.split('.')[0]}>{children}</InvalidField>
      {error && <ErrorNotice error={error} />}
      <div className="row">
        <Button type="submit" variant={danger ? 'danger' : 'primary'} aria-busy={isPending}>
          {submitLabel}
        </Button>
        {closeDialog && !keepOpen && <Button onClick={closeDialog}>Cancel</Button>}
        {actions}
      </div>
    </form>
  );
}
