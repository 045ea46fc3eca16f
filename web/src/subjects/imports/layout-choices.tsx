import { useMutation } from '@tanstack/react-query';
import type { ChangeEvent } from 'react';
import { useNavigate } from 'react-router';
import { api, useCan } from '../../api';
import type { ListChoices, TaskImport } from '../../contract';
import { readingNames } from '../../contract';
import { Card, ErrorNotice, Select } from '../../ui';

/** How the list was read. Another choice gives another preview. */
export function LayoutChoices({ taskImport: { id, layout } }: { taskImport: TaskImport }) {
  const navigate = useNavigate();
  const { readings = [], reading, columns, titleColumn, bodyColumn } = layout;
  const { mutate, error } = useMutation({
    mutationFn: (change: ListChoices) =>
      api.rereadImport({ id, ...(!change.reading && { reading, titleColumn, bodyColumn }), ...change }),
    onSuccess: (read) => navigate(`/import/${read.id}`, { replace: true }),
  });
  if (!useCan()('tasks.run') || (readings.length < 2 && !columns)) return null;
  const bound = (name: keyof ListChoices) => ({
    name,
    value: layout[name] ?? '',
    onChange: ({ target }: ChangeEvent<HTMLSelectElement>) => mutate({ [name]: target.value }),
  });
  return (
    <Card title="How the list is read">
      <div className="grid">
        {readings.length > 1 && (
          <Select
            label="One issue for"
            options={readings.map((value) => ({ value, label: readingNames[value] }))}
            {...bound('reading')}
          />
        )}
        {columns && (
          <Select
            label="Titles from"
            options={[...(titleColumn ? [] : [{ value: '', label: 'Choose a column' }]), ...columns]}
            {...bound('titleColumn')}
          />
        )}
        {columns && (
          <Select
            label="Descriptions from"
            options={[{ value: '', label: 'No column' }, ...columns]}
            {...bound('bodyColumn')}
          />
        )}
      </div>
      {error && <ErrorNotice error={error} />}
    </Card>
  );
}
