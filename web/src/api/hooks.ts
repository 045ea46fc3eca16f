import { keepPreviousData, useInfiniteQuery, useQuery, useQueryClient } from '@tanstack/react-query';
import type { InputOf, OperationName, OutputOf } from '../contract';
import { api } from './client';

interface ReadOptions<Data> {
  enabled?: boolean;
  /** False for what is dear to read: it is then not read again when a task changes. */
  live?: boolean;
  /** In milliseconds, for what changes without a live event. */
  refetchInterval?: number | false | ((data: Data | undefined) => number | false);
  /** Keeps the last answer on screen while the input changes, as for a search. */
  keepPrevious?: boolean;
}

const call = <Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> =>
  api[name](input);

/** Reads an operation, and again after every change and live event. */
export function useOperation<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  options: ReadOptions<OutputOf<Name>> = {},
) {
  const { live = true, keepPrevious, refetchInterval, enabled } = options;
  return useQuery<OutputOf<Name>>({
    queryKey: [name, input],
    queryFn: () => call(name, input),
    meta: { live },
    refetchOnWindowFocus: live,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchInterval: ({ state }) =>
      typeof refetchInterval === 'function' ? refetchInterval(state.data) : refetchInterval,
    enabled,
  });
}

/** Reads an operation that pages with `before` and `next`. */
export function usePages<Name extends OperationName>(name: Name, input: InputOf<Name>, refetchInterval?: number) {
  return useInfiniteQuery({
    refetchInterval,
    queryKey: [name, input, 'pages'],
    queryFn: ({ pageParam }): Promise<OutputOf<Name>> => call(name, { ...input, before: pageParam }),
    initialPageParam: undefined as unknown,
    getNextPageParam: (page): unknown => (page as { next: unknown }).next,
    meta: { live: true },
    placeholderData: keepPreviousData,
  });
}

/** Reads everything on screen again. Forms and action buttons do so by themselves. */
export function useRefresh() {
  const client = useQueryClient();
  return () => client.invalidateQueries();
}
