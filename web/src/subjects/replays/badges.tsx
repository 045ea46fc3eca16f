import { attemptResultNames, type Replay, type ReplayAttempt, replayStateNames } from '../../contract';
import { Badge } from '../../ui';

const stateTones = { running: 'active', stopped: 'neutral', capped: 'warning', done: 'success' } as const;
const resultTones = { solved: 'success', unsolved: 'danger', cut_off: 'warning', error: 'warning' } as const;

export const ReplayBadge = ({ state }: Pick<Replay, 'state'>) => (
  <Badge tone={stateTones[state]}>{replayStateNames[state]}</Badge>
);

export const AttemptBadge = ({ result }: Pick<ReplayAttempt, 'result'>) => (
  <Badge tone={resultTones[result]}>{attemptResultNames[result]}</Badge>
);
