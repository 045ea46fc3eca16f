import { useInfiniteQuery } from '@tanstack/react-query';
import parseDiff, { type Change } from 'parse-diff';
import { useMemo } from 'react';
import { api } from '../../../api';
import { Loaded, LoadMore } from '../../../ui';

function Line({ change }: { change: Change }) {
  const isNote = change.content.startsWith('\\');
  const [before, after] =
    change.type === 'normal' ? [change.ln1, change.ln2] : change.type === 'add' ? [null, change.ln] : [change.ln, null];
  return (
    <div className="diff-line" data-type={isNote ? 'hunk' : change.type}>
      <span aria-hidden>{isNote || before}</span>
      <span aria-hidden>{isNote || after}</span>
      <code>{change.content}</code>
    </div>
  );
}

export function Hunks({ pages }: { pages: { patch: string }[] }) {
  const hunks = useMemo(
    () => parseDiff(pages.map(({ patch }) => patch).join('')).flatMap((file) => file.chunks),
    [pages],
  );
  if (hunks.length === 0)
    return <p className="hint">No lines to show: the file is binary or empty, or only its mode changed.</p>;
  return (
    <div className="diff">
      {hunks.map((hunk) => (
        <div key={hunk.content}>
          <div className="diff-line" data-type="hunk">
            <code>{hunk.content}</code>
          </div>
          {hunk.changes.map((change, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: lines are only ever appended
            <Line key={index} change={change} />
          ))}
        </div>
      ))}
    </div>
  );
}

export function Patch({ id, whole, path }: { id: string; whole: boolean; path: string }) {
  const query = useInfiniteQuery({
    queryKey: ['readTaskPatch', id, whole, path],
    queryFn: ({ pageParam }) => api.readTaskPatch({ id, whole, path, offset: pageParam }),
    initialPageParam: 0,
    getNextPageParam: (page) => page.next,
    staleTime: 'static',
  });
  return (
    <div>
      <Loaded query={query}>{({ pages }) => <Hunks pages={pages} />}</Loaded>
      <LoadMore query={query} />
    </div>
  );
}
