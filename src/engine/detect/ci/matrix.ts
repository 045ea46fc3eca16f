import { isDeepStrictEqual } from 'node:util';

type Combination = Record<string, unknown>;

/** GitHub's own limit. */
const MAX_COMBINATIONS = 256;
const MAX_CHOSEN = 20;

/** Such a key divides the work, where others repeat it on another version or system. */
const DIVIDES_WORK =
  /^(packages?|project|workspace|module|(working-)?dir(ectory)?|folder|path|app|service|crate|component|task|script|command|cmd|suite|shard(-?index)?|tests?|check)$/i;
const UNUSUAL = /nightly|beta|alpha|canary|experimental|-dev|pypy|valgrind|sanitiz|[atm]san|clang|arm|32/gi;

const isRecord = (value: unknown): value is Combination => typeof value === 'object' && value !== null;
const recordsIn = (value: unknown) => (Array.isArray(value) ? value.filter(isRecord) : []);

/** As GitHub expands `strategy.matrix`. One that an expression computes gives one empty combination. */
export function combinationsOf(matrix: unknown): Combination[] {
  if (!isRecord(matrix)) return [{}];
  const { include, exclude, ...rest } = matrix;
  const axes = Object.entries(rest).filter((axis): axis is [string, unknown[]] => Array.isArray(axis[1]));
  const product = axes.reduce<Combination[]>(
    (all, [key, values]) =>
      all
        .flatMap((one) => values.slice(0, MAX_COMBINATIONS).map((value) => ({ ...one, [key]: value })))
        .slice(0, MAX_COMBINATIONS),
    [{}],
  );
  const agrees = (one: Combination, other: Combination, keys: string[]) =>
    keys.every((key) => isDeepStrictEqual(one[key], other[key]));
  const original = product.filter(
    (one) => axes.length > 0 && !recordsIn(exclude).some((excluded) => agrees(one, excluded, Object.keys(excluded))),
  );
  const added: Combination[] = [];
  for (const extra of recordsIn(include).slice(0, MAX_COMBINATIONS)) {
    const shared = axes.map(([key]) => key).filter((key) => key in extra);
    const extended = original.filter((one) => agrees(one, extra, shared));
    for (const one of extended) Object.assign(one, extra);
    if (extended.length === 0) added.push(extra);
  }
  return original.length + added.length > 0 ? [...original, ...added] : [{}];
}

/** The plainest combination, once for each part of the work. */
export function chooseCombinations(combinations: Combination[]): Combination[] {
  const oddness = (one: Combination) => JSON.stringify(Object.values(one)).match(UNUSUAL)?.length ?? 0;
  const chosen = new Map<string, Combination>();
  for (const one of combinations) {
    const part = JSON.stringify(Object.entries(one).filter(([key]) => DIVIDES_WORK.test(key)));
    const rival = chosen.get(part);
    if (!rival || oddness(one) < oddness(rival)) chosen.set(part, one);
  }
  return [...chosen.values()].slice(0, MAX_CHOSEN);
}
