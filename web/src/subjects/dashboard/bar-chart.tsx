import { useState } from 'react';
import type { DashboardDay } from '../../contract';

export interface Series {
  name: string;
  /** The name of a colour in the styles. */
  colour: string;
  of(day: DashboardDay): number;
}

interface Props {
  title: string;
  headline: string;
  days: DashboardDay[];
  series: Series[];
  format(value: number): string;
}

const dayFormat = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const nameOf = (day: DashboardDay | undefined) => day && dayFormat.format(new Date(day.day));

/** Stacked bars by day. Pointing at a day shows its figures, and a screen reader gets them all as a list. */
export function BarChart({ title, headline, days, series, format }: Props) {
  const [pointed, setPointed] = useState<DashboardDay>();
  const highest = Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0)));
  function describe(day: DashboardDay) {
    const parts = series
      .filter(({ of }) => of(day) > 0)
      .map(({ name, of }) => (series.length > 1 ? `${format(of(day))} ${name.toLowerCase()}` : format(of(day))));
    return `${nameOf(day)}: ${parts.join(', ') || 'none'}`;
  }
  return (
    <section className="card chart" aria-label={title}>
      <h2>{title}</h2>
      <p className="hint chart-headline">{pointed ? describe(pointed) : headline}</p>
      <p className="chart-scale" aria-hidden>
        {highest > 0 && format(highest)}
      </p>
      <ol className="chart-bars" onPointerLeave={() => setPointed(undefined)}>
        {days.map((day) => (
          <li key={day.day} onPointerEnter={() => setPointed(day)}>
            <span className="visually-hidden">{describe(day)}</span>
            {series
              .filter(({ of }) => of(day) > 0)
              .map(({ name, colour, of }) => (
                <div key={name} style={{ height: `${(100 * of(day)) / highest}%`, background: `var(--${colour})` }} />
              ))}
          </li>
        ))}
      </ol>
      <div className="row spread chart-axis" aria-hidden>
        <span>{nameOf(days[0])}</span>
        <span>Today</span>
      </div>
      <Legend series={series} />
    </section>
  );
}

export function Legend({ series }: { series: Pick<Series, 'name' | 'colour'>[] }) {
  return (
    <div className="row chart-legend" aria-hidden>
      {series.map(({ name, colour }) => (
        <span key={name}>
          <i style={{ background: `var(--${colour})` }} />
          {name}
        </span>
      ))}
    </div>
  );
}
