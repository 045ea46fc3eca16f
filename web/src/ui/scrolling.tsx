import type { ComponentProps } from 'react';

/** A box with its own scroll bar, which the keyboard can reach. Its class gives its height. */
export function Scrolling({ label, className, ...rest }: { label: string } & ComponentProps<'section'>) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: not every browser lets the keyboard into a scrolling box by itself
  return <section aria-label={label} tabIndex={0} className={`scrolling ${className}`} {...rest} />;
}
