import { X } from 'lucide-react';
import { createContext, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { createPortal } from 'react-dom';
import { Button, type ButtonStyle } from './button';

/** Closes the dialog around a component, if there is one. */
export const CloseDialog = createContext<(() => void) | null>(null);

interface Props {
  title: string;
  onClose(): void;
  wide?: boolean;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input:enabled, textarea:enabled, select:enabled')?.focus();
  }, []);
  // The element's own close returns the focus to what opened it.
  const close = () => dialog.current?.close();
  return createPortal(
    <dialog
      ref={dialog}
      className={wide ? 'dialog wide' : 'dialog'}
      aria-labelledby={titleId}
      onClose={(event) => event.target === dialog.current && onClose()}
    >
      <div className="row spread dialog-title">
        <h2 id={titleId}>{title}</h2>
        <Button variant="quiet" icon={X} aria-label="Close" onClick={close} />
      </div>
      <CloseDialog value={close}>{children}</CloseDialog>
    </dialog>,
    document.body,
  );
}

/** A button that opens `content` in a dialog. A `Form` in there closes it after success. */
export function DialogButton({
  title,
  content,
  wide,
  ...look
}: ButtonStyle & { title: string; content: ReactNode; wide?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...look} aria-haspopup="dialog" onClick={() => setOpen(true)} />
      {isOpen && (
        <Dialog title={title} wide={wide} onClose={() => setOpen(false)}>
          {content}
        </Dialog>
      )}
    </>
  );
}
