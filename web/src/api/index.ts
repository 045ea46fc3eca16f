export { api } from './client';
export { useEventStream } from './event-stream';
export { useOperation, usePages, useRefresh } from './hooks';
export { SessionContext, useCan, useSession } from './session';
