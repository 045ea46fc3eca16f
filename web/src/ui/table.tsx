import type { Key, ReactNode } from 'react';

interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  /** `actions` hides the header and lines buttons up at the end. */
  kind?: 'number' | 'actions';
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  rowKey(row: NoInfer<Row>): Key;
  /** The first one names the row. */
  columns: Column<NoInfer<Row>>[];
  empty?: ReactNode;
}

/** On a narrow screen each row becomes a block. */
export function Table<Row>({ label, rows, rowKey, columns, empty }: Props<Row>) {
  if (rows.length === 0 && empty) return empty;
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ header, kind }) => (
            <th key={header} scope="col" className={kind}>
              <span className={kind === 'actions' ? 'visually-hidden' : undefined}>{header}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={rowKey(row)}>
            {columns.map(({ header, cell, kind }) => (
              <td key={header} className={kind} data-label={header}>
                {kind === 'actions' ? <div className="row">{cell(row)}</div> : cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
