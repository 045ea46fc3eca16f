import { X } from 'lucide-react';
import { createContext, type ReactNode, use, useCallback, useEffect, useState } from 'react';
import { Button } from './button';
import { Notice } from './states';

type ToastTone = 'success' | 'warning' | 'danger';
const SUCCESS_SHOWN_MS = 4000;

const ShowToast = createContext<(message: string, tone?: ToastTone) => void>(() => undefined);

export const useToast = () => use(ShowToast);

/** Shows the latest message. A warning or failure stays until it is dismissed. */
export function Toasts({ children }: { children: ReactNode }) {
  const [toast, setToast] = useState<{ message: string; tone: ToastTone }>();
  const show = useCallback((message: string, tone: ToastTone = 'success') => setToast({ message, tone }), []);
  useEffect(() => {
    if (toast?.tone !== 'success') return;
    const timer = setTimeout(() => setToast(undefined), SUCCESS_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  const dismiss = <Button variant="quiet" icon={X} aria-label="Dismiss" onClick={() => setToast(undefined)} />;
  return (
    <ShowToast value={show}>
      {children}
      <div className="toast" aria-live="polite">
        {toast && (
          <Notice tone={toast.tone} actions={dismiss}>
            {toast.message}
          </Notice>
        )}
      </div>
    </ShowToast>
  );
}
