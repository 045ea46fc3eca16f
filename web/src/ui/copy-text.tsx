import { Check, Copy } from 'lucide-react';
import { useState } from 'react';
import { Button } from './button';

/** A command, link or token to take elsewhere. */
export function CopyText({ children }: { children: string }) {
  const [copied, setCopied] = useState<string>();
  const copy = () => navigator.clipboard.writeText(children).then(() => setCopied(children));
  return (
    <div className="copy-text">
      <code>{children}</code>
      {/* Browsers offer the clipboard only over HTTPS and on localhost; a click on the text selects it anywhere. */}
      {isSecureContext && (
        <Button
          variant="quiet"
          icon={copied === children ? Check : Copy}
          aria-label={copied === children ? 'Copied' : 'Copy'}
          onClick={copy}
        />
      )}
    </div>
  );
}
