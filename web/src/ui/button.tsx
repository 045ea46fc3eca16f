import type { LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'react-router';

export interface ButtonStyle {
  variant?: 'primary' | 'secondary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  /** For a button whose text alone is ambiguous, as in a table's row. */
  'aria-label'?: string;
  disabled?: boolean;
  children?: ReactNode;
}

export function Button({ variant, icon: Icon, children, ...rest }: ButtonStyle & ComponentProps<'button'>) {
  return (
    <button
      type="button"
      title={children ? undefined : rest['aria-label']}
      className={`button ${variant ?? 'secondary'}`}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function LinkButton({ variant, icon: Icon, children, ...rest }: ButtonStyle & ComponentProps<typeof Link>) {
  return (
    <Link title={children ? undefined : rest['aria-label']} className={`button ${variant ?? 'secondary'}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
