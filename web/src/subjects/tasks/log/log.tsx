import { useQuery } from '@tanstack/react-query';
import { MessagesSquare } from 'lucide-react';
import { useState } from 'react';
import { api } from '../../../api';
import { isTerminal, type TaskDetail } from '../../../contract';
import { Button, Card, Empty, Loaded } from '../../../ui';
import { Entries } from './entries';
import { useLogEnd } from './use-log-end';
import './log.css';

/** A page, as the cursors that lead to it from one end of the log. */
interface Place {
  from: 'start' | 'end';
  trail: number[];
}

async function readPage(id: string, { from, trail }: Place) {
  if (from === 'end') {
    const { entries, earlier } = await api.readTaskLogTail({ id, before: trail.at(-1) });
    return { entries, onward: earlier };
  }
  const { entries, cursor, more } = await api.readTaskLog({ id, after: trail.at(-1) });
  return { entries, onward: more ? cursor : null };
}

/** Holds one page at a time, however long the log is. */
export function Log({ task }: { task: TaskDetail }) {
  const [place, setPlace] = useState<Place>({ from: 'end', trail: [] });
  const { from, trail } = place;
  const isAtEnd = from === 'end' && trail.length === 0;
  const end = useLogEnd(task, isAtEnd);
  const older = useQuery({
    queryKey: ['logPage', task.id, place],
    queryFn: () => readPage(task.id, place),
    enabled: !isAtEnd,
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  const query = isAtEnd ? { ...end.query, data: end.entries } : { ...older, data: older.data?.entries };

  const cursor = isAtEnd ? end.query.data?.earlier : older.data?.onward;
  const onward = cursor ? () => setPlace({ from, trail: [...trail, cursor] }) : undefined;
  const back = trail.length > 0 ? () => setPlace({ from, trail: trail.slice(0, -1) }) : undefined;
  const [earlier, later] = from === 'end' ? [onward, back] : [back, onward];
  const toStart = earlier && (() => setPlace({ from: 'start', trail: [] }));
  function toEnd() {
    setPlace({ from: 'end', trail: [] });
    end.box.current?.scrollTo(0, 0);
    if (isAtEnd) void end.query.refetch();
  }
  const moves = {
    Start: toStart,
    Earlier: earlier,
    Later: later,
    Latest: !isAtEnd || end.isBehind ? toEnd : undefined,
  };
  const pager =
    Object.values(moves).some(Boolean) &&
    Object.entries(moves).map(([label, move]) => (
      <Button key={label} variant="quiet" disabled={!move} onClick={move}>
        {label}
      </Button>
    ));

  return (
    <Card title="Agent output" actions={pager} flush>
      <Loaded query={query}>
        {(entries) =>
          entries.length > 0 ? (
            <Entries key={`${from}-${trail.length}`} ref={end.box} entries={entries} fromEnd={from === 'end'} />
          ) : (
            <Empty
              icon={MessagesSquare}
              title={isTerminal(task.state) ? 'There is no output' : 'Waiting for the agent'}
            >
              {isTerminal(task.state)
                ? 'The agent printed nothing, or the log is older than the time for which logs are kept.'
                : 'What it says and the tools that it calls appear here as it works.'}
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
