import { useEffect, useState } from 'react';
import { type Cost, describeCost } from '../contract';

const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' });
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

export function formatMoney(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : dollars.format(usd);
}

export const formatCost = (cost: Cost) => describeCost(cost, formatMoney);

export const formatCount = (count: number) => compact.format(count);

export const plural = (count: number, noun: string) =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });

function describeTime(at: Date, now: number): string {
  const minutes = Math.trunc((at.getTime() - now) / 60_000);
  if (minutes === 0) return 'just now';
  if (Math.abs(minutes) < 60) return relative.format(minutes, 'minute');
  if (Math.abs(minutes) < 24 * 60) return relative.format(Math.round(minutes / 60), 'hour');
  if (Math.abs(minutes) < 30 * 24 * 60) return relative.format(Math.round(minutes / (24 * 60)), 'day');
  return at.toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** "5m ago", kept current, with the exact time on hover. */
export function Time({ at }: { at: string }) {
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString()}>
      {describeTime(date, useNow(30_000))}
    </time>
  );
}

/** `updateSetting` and `update_setting` become "Update setting". */
export function sentenceCase(name: string): string {
  const words = name.replace(/[._]|(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}
