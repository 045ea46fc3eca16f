import { describeShare, type ReplayScore } from '../../contract';
import { Card, formatMoney } from '../../ui';

const [WIDTH, HEIGHT] = [640, 290];
const PLOT = { left: 56, right: 610, top: 16, bottom: 240 };
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const LABEL_HEIGHT = 16;

const x = (part: number) => PLOT.left + part * (PLOT.right - PLOT.left);
const y = (share: number) => PLOT.bottom - share * (PLOT.bottom - PLOT.top);

/** Solved share against the cost of one attempt, so that an agent which solved nothing has a place too. */
export function Chart({ scores }: { scores: ReplayScore[] }) {
  const points = scores
    .flatMap((score) => {
      const { solvedShare: share, interval, costPerAttemptUsd } = score;
      return share === null || !interval ? [] : { score, share, interval, usd: costPerAttemptUsd ?? 0 };
    })
    .sort((one, other) => other.share - one.share);
  if (points.length === 0) return null;
  const mostUsd = Math.max(0.04, ...points.map(({ usd }) => usd * 1.1));
  // From the top down, each name goes below the one before it.
  let lastLabel = Number.NEGATIVE_INFINITY;
  const labelAt = (share: number) => {
    lastLabel = Math.max(y(share) - 8, lastLabel + LABEL_HEIGHT, PLOT.top - 4);
    return lastLabel;
  };
  return (
    <Card
      title="Solved share against cost"
      description="Higher and further left is better. A line is the 95% interval."
    >
      <svg className="replay-chart" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img">
        <title>{points.map(({ score }) => `${score.name}: ${describeShare(score)}`).join('; ')}</title>
        {TICKS.map((tick) => (
          <g key={tick} className="axis">
            <line x1={PLOT.left} x2={PLOT.right} y1={y(tick)} y2={y(tick)} />
            <text x={PLOT.left - 12} y={y(tick) + 4} textAnchor="end">
              {tick * 100}%
            </text>
            <text x={x(tick)} y={PLOT.bottom + 22} textAnchor="middle">
              {formatMoney(tick * mostUsd)}
            </text>
          </g>
        ))}
        <text x={x(0.5)} y={HEIGHT - 4} textAnchor="middle">
          Cost of one attempt
        </text>
        {points.map(({ score, share, interval, usd }) => {
          const [at, isRight] = [x(usd / mostUsd), usd / mostUsd > 0.6];
          return (
            <g key={score.name} className="point">
              <line x1={at} x2={at} y1={y(interval.low)} y2={y(interval.high)} />
              <circle cx={at} cy={y(share)} r={5} />
              <text x={at + (isRight ? -10 : 10)} y={labelAt(share)} textAnchor={isRight ? 'end' : 'start'}>
                {score.name}
                {score.unmetered && ' (unmetered)'}
              </text>
            </g>
          );
        })}
      </svg>
    </Card>
  );
}
