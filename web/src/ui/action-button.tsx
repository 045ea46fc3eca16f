import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useRefresh } from '../api';
import { forBrowser } from '../contract';
import { Button, type ButtonStyle } from './button';
import { DialogButton } from './dialog';
import { Form } from './form';
import { useToast } from './toasts';

interface Props extends ButtonStyle {
  action(): Promise<unknown>;
  /** Announced after success. */
  done?: string;
  /** Asks first. `label` is the button that goes ahead. */
  confirm?: { title: string; body: ReactNode; label: string };
}

/** Runs one change, reports its failure, and refreshes the page's data. */
export function ActionButton({ action, done, confirm, ...look }: Props) {
  const toast = useToast();
  const refresh = useRefresh();
  const { mutate, isPending } = useMutation({
    mutationFn: action,
    onSuccess: () => done && toast(done),
    onError: (error) => toast(forBrowser(error.message), 'danger'),
    onSettled: refresh,
  });
  if (!confirm) return <Button {...look} aria-busy={isPending} onClick={() => isPending || mutate()} />;
  return (
    <DialogButton
      {...look}
      title={confirm.title}
      content={
        <Form onSubmit={action} submitLabel={confirm.label} done={done} danger>
          <p>{confirm.body}</p>
        </Form>
      }
    />
  );
}
