import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkSchedule, nextRunAt } from '../../../src/features/automations/schedule.js';

test.each([
  ['* * * * *', 'less than 15 minutes'],
  ['*/25 * * * *', 'less than 15 minutes'],
  ['0,59 0,23 1,31 * *', 'less than 15 minutes'],
  ['0 0 6 * * *', 'not five'],
  ['@daily', 'not five'],
  ['', 'not five'],
  ['61 * * * *', 'cannot be read'],
  ['0 0 30 2 *', 'never comes'],
])('"%s" is refused', (schedule, problem) => {
  expect(() => checkSchedule(schedule)).toThrow(problem);
});

test.each([
  ['*/15 * * * *', '2030-01-04T23:45'],
  ['0  6\t* * mon-FRI', '2030-01-07T06:00'],
  ['0 0 * * 7', '2030-01-06T00:00'],
  ['0 0 20 * 6', '2030-01-05T00:00'],
  ['0 0 29 2 *', '2032-02-29T00:00'],
])('"%s" is read in UTC, whatever the zone', (schedule, next) => {
  vi.stubEnv('TZ', 'Asia/Tokyo');
  vi.setSystemTime('2030-01-04T23:30:00Z');
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
  checkSchedule(schedule);
  expect(nextRunAt({ schedule, enabled: true })).toBe(Date.parse(`${next}Z`));
});

test('minutes are taken exactly when all are 15 apart, around the hour too', () => {
  const property = fc.property(fc.uniqueArray(fc.nat(59), { minLength: 1, maxLength: 3 }), (minutes) => {
    const apart = minutes.every((one) => minutes.every((other) => one === other || (one - other + 60) % 60 >= 15));
    const check = expect(() => checkSchedule(`${minutes} * * * *`));
    (apart ? check.not : check).toThrow();
  });
  fc.assert(property, { numRuns: 30 });
});
