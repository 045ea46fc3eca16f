import { type ReactNode, useState } from 'react';
import { CopyText, Form, type FormValues } from '../../ui';

interface Props {
  submitLabel: string;
  make(values: FormValues): Promise<string>;
  advice: string;
  children: ReactNode;
}

/** A form whose answer is a link or a token that the service does not keep. */
export function ShownOnce({ submitLabel, make, advice, children }: Props) {
  const [secret, setSecret] = useState<string>();
  if (secret) {
    return (
      <div className="stack">
        <p role="alert">{advice}</p>
        <CopyText>{secret}</CopyText>
      </div>
    );
  }
  return (
    <Form submitLabel={submitLabel} keepOpen onSubmit={(values) => make(values).then(setSecret)}>
      {children}
    </Form>
  );
}
