import { Cron } from 'croner';
import { AUTOMATION_LIMITS, type AutomationDefinition, messageOf, PullwrightError } from '../../contract/index.js';

/** Enough to reach past midnight and past a month's end, where two runs can meet. */
const RUNS_COMPARED = 400;

const cronOf = (schedule: string) => new Cron(schedule, { utcOffset: 0 });

export function checkSchedule(schedule: string): void {
  const refusal = (problem: string) =>
    new PullwrightError(
      'invalid_input',
      `The schedule "${schedule}" ${problem}; give minute, hour, day, month and weekday in UTC, such as "0 6 * * 1-5".`,
    );
  if (!/^[\w*,/#-]+(\s+[\w*,/#-]+){4}$/.test(schedule)) throw refusal('is not five cron fields');
  let runs: number[];
  try {
    runs = cronOf(schedule).nextRuns(RUNS_COMPARED).map(Number);
  } catch (error) {
    throw refusal(`cannot be read (${messageOf(error)})`);
  }
  if (runs.length === 0) throw refusal('names a day that never comes');
  const { minutesApart } = AUTOMATION_LIMITS;
  if (runs.some((at, index) => at - (runs[index - 1] ?? 0) < minutesApart * 60_000)) {
    throw refusal(`has runs less than ${minutesApart} minutes apart`);
  }
}

/** Counted from now, not from the last slot, so all that were missed come to one run. */
export function nextRunAt({ schedule, enabled }: Pick<AutomationDefinition, 'schedule' | 'enabled'>): number | null {
  return (schedule && enabled && cronOf(schedule).nextRun()?.getTime()) || null;
}
