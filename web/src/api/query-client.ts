import { QueryCache, QueryClient } from '@tanstack/react-query';
import { hasCode } from '../contract';

export function createQueryClient(): QueryClient {
  const client: QueryClient = new QueryClient({
    queryCache: new QueryCache({
      onError(error, { queryKey }) {
        // The session has ended, or the role has changed.
        if (hasCode(error, 'unauthenticated', 'forbidden') && queryKey[0] !== 'getSession') {
          void client.invalidateQueries({ queryKey: ['getSession'] });
        }
      },
    }),
    defaultOptions: {
      // The service is often on this very machine, where being offline does not matter.
      queries: {
        networkMode: 'always',
        retry: (failures, error) => failures < 2 && hasCode(error, 'service_unreachable'),
      },
      mutations: { networkMode: 'always' },
    },
  });
  return client;
}
