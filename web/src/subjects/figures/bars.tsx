import type { PullFigures } from '../../contract';
import { Legend } from '../dashboard/bar-chart';

export type NamedFigures = PullFigures & { name: string };

export interface Part {
  name: string;
  /** The name of a colour in the styles. */
  colour: string;
  of(row: PullFigures): number;
}

interface Props {
  title: string;
  rows: NamedFigures[];
  parts: Part[];
  caption(row: PullFigures): string;
}

/** One stacked bar for each row, all to one scale. The table below has the same figures as text. */
export function Bars({ title, rows, parts, caption }: Props) {
  const longest = Math.max(...rows.map((row) => parts.reduce((sum, { of }) => sum + of(row), 0)));
  return (
    <section className="card chart" aria-label={title}>
      <h2>{title}</h2>
      <ul className="bars">
        {rows.map((row) => (
          <li key={row.name}>
            <div className="row spread">
              <span>{row.name}</span>
              <span className="hint">{caption(row)}</span>
            </div>
            <div className="bar" aria-hidden>
              {parts
                .filter(({ of }) => of(row) > 0)
                .map(({ name, colour, of }) => (
                  <div
                    key={name}
                    title={name}
                    style={{ width: `${(100 * of(row)) / longest}%`, background: `var(--${colour})` }}
                  />
                ))}
            </div>
          </li>
        ))}
      </ul>
      {parts.length > 1 && <Legend series={parts} />}
    </section>
  );
}
