import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineSplitter } from '../../../src/engine/runs/output.js';
import { ProviderWatch } from '../../../src/engine/runs/provider-watch.js';
import { type Thresholds, Watchdog } from '../../../src/engine/runs/watchdog.js';
import { createRedactor } from '../../../src/platform/secrets/index.js';

function watched(thresholds: Partial<Thresholds> = {}) {
  let now = 0;
  const dog = new Watchdog({ stallMs: 10_000, toolStallMs: 30_000, whitespace: 3, loop: 3, ...thresholds }, () => now);
  const print = (event) => {
    dog.activity();
    dog.event(event);
  };
  return {
    dog,
    /** Lets the seconds pass, and gives the rule that has tripped. */
    trippedAfter(seconds: number) {
      now += seconds * 1000;
      return dog.check()?.rule;
    },
    say: (...texts: string[]) => texts.map((text) => print({ type: 'text', text })),
    start: (id = 'a') => print({ type: 'tool_start', id, name: 'Bash', input: id }),
    end: (id = 'a', output = '') => print({ type: 'tool_end', id, name: 'Bash', input: id, output, failed: false }),
  };
}

describe('silence', () => {
  test('counts from the last output, or the last piece of an answer in the gateway', () => {
    const { dog, trippedAfter } = watched();
    expect(trippedAfter(9)).toBeUndefined();
    dog.activity();
    expect(trippedAfter(9)).toBeUndefined();
    dog.model({ type: 'progress' });
    expect(trippedAfter(9)).toBeUndefined();
    dog.model({ type: 'refused', status: 500, resetsAt: null });
    trippedAfter(3);
    expect(dog.check()).toMatchObject({ reason: 'stalled', rule: 'inactivity', threshold: 10_000, secondsSilent: 12 });
  });

  test('may last longer in a tool call, and a tool that keeps printing never trips', () => {
    const { dog, trippedAfter, start } = watched();
    start();
    for (let round = 0; round < 10; round++) {
      expect(trippedAfter(29)).toBeUndefined();
      dog.activity();
    }
    trippedAfter(30);
    expect(dog.check()).toMatchObject({ reason: 'stalled', rule: 'tool_inactivity', threshold: 30_000 });
  });

  test('has the short limit again when the last tool has ended', () => {
    const { trippedAfter, start, end } = watched();
    start('a');
    start('b');
    end('a');
    expect(trippedAfter(29)).toBeUndefined();
    end('b');
    expect(trippedAfter(10)).toBe('inactivity');
  });

  test('has the short limit again when the model speaks', () => {
    const { trippedAfter, start, say } = watched();
    start();
    say('Meanwhile');
    expect(trippedAfter(10)).toBe('inactivity');
  });

  test('knows of a tool call from the gateway alone, until the model is called again', () => {
    const { dog, trippedAfter, say } = watched();
    dog.model({ type: 'tool_requested' });
    say('I will run the tests.');
    expect(trippedAfter(29)).toBeUndefined();
    dog.modelCalled();
    expect(trippedAfter(9)).toBeUndefined();
    expect(trippedAfter(1)).toBe('inactivity');
  });
});

describe('whitespace', () => {
  test('counts only in a row; an empty text neither counts nor resets', () => {
    const { trippedAfter, say } = watched();
    say(' ', '\n', 'real', '', '', '', ' ', '\t', '');
    expect(trippedAfter(0)).toBeUndefined();
    say('\u00a0');
    expect(trippedAfter(0)).toBe('degenerate_output');
  });

  test('between tool calls is no fault', () => {
    const { dog, trippedAfter, say, end } = watched();
    for (const id of 'abcde') {
      dog.model({ type: 'text', text: '\n' });
      dog.model({ type: 'tool_requested' });
      say('\n');
      end(id);
    }
    expect(trippedAfter(0)).toBeUndefined();
  });
});

describe('for any run', () => {
  const limit = fc.nat(5);

  test('whitespace trips by the longest row, whether the CLI, the gateway or both show it, at any lag', () => {
    const texts = fc.array(fc.constantFrom('', ' ', '\n\t', 'word', ' x '), { maxLength: 20 });
    fc.assert(
      fc.property(
        texts,
        limit,
        fc.subarray(['cli', 'gateway'], { minLength: 1 }),
        limit,
        (all, whitespace, shown, lag) => {
          const { dog, say } = watched({ whitespace });
          for (let index = 0; index < all.length + lag; index++) {
            if (shown.includes('gateway')) dog.model({ type: 'text', text: all[index] ?? '' });
            if (shown.includes('cli')) say(all[index - lag] ?? '');
          }
          const marks = all.filter(Boolean).map((text) => (text.trim() ? 'w' : '_'));
          expect(dog.check() !== null).toBe(whitespace > 0 && marks.join('').includes('_'.repeat(whitespace)));
        },
      ),
    );
  });

  test('looping trips only on equal calls with equal results in a row', () => {
    const calls = fc.array(fc.constantFrom('a1', 'a2', 'b1'), { maxLength: 15 });
    fc.assert(
      fc.property(calls, limit, (all, loop) => {
        const { dog, say, end } = watched({ loop });
        for (const [input, output] of all) {
          say('Trying again.');
          end(input, output);
        }
        const repeated = all.some((call) => all.join('').includes(call.repeat(Math.max(2, loop))));
        expect(dog.check()?.reason).toBe(loop > 0 && repeated ? 'looping' : undefined);
      }),
    );
  });

  test('silence trips by the gap and the threshold in force, and 0 disables', () => {
    const steps = fc.array(fc.tuple(fc.constantFrom('start', 'end', 'say'), limit));
    fc.assert(
      fc.property(steps, limit, limit, (all, stall, toolStall) => {
        const run = watched({ stallMs: stall * 1000, toolStallMs: toolStall * 1000, loop: 0 });
        let due = false;
        for (const [step, gap] of all) {
          run[step]('a');
          const threshold = step === 'start' ? toolStall : stall;
          due ||= threshold > 0 && gap >= threshold;
          expect(run.trippedAfter(gap) !== undefined).toBe(due);
        }
        expect(run.dog.check() !== null).toBe(due);
      }),
    );
  });

  test('lines are the same however the output is split', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: fc.constantFrom('a', ' ', '\n') })), (pieces) => {
        const splitter = new LineSplitter(createRedactor(), () => {});
        const lines = [...pieces.flatMap((piece) => splitter.push(piece)), ...splitter.end()];
        expect(lines.map((line) => `${line}\n`).join('')).toBe(pieces.join('').replace(/(?<=[^\n])$/, '\n'));
      }),
    );
  });
});

describe("a provider's refusals", () => {
  function watchedProvider() {
    let now = 0;
    const watch = new ProviderWatch(() => now);
    const hopelessAfter = (seconds: number) => {
      now += seconds * 1000;
      return watch.hopeless;
    };
    const refuse = (status: number | null, resetsAt: number | null = null) =>
      watch.model({ type: 'refused', status, resetsAt });
    return { watch, hopelessAfter, refuse };
  }

  test('are forgotten once it answers', () => {
    const { watch, hopelessAfter, refuse } = watchedProvider();
    for (const status of [429, 429, 429, 529]) refuse(status);
    watch.model({ type: 'answered' });
    expect([hopelessAfter(3600), watch.ending('a')]).toEqual([false, null]);
  });

  test('a short rate limit is waited for, but not a CLI that hangs on it', () => {
    const { watch, hopelessAfter, refuse } = watchedProvider();
    refuse(429, 30_000);
    expect([hopelessAfter(45), hopelessAfter(5)]).toEqual([false, true]);
    expect(watch.ending('a')).toMatchObject({ kind: 'usage_limit', resetsAt: 30_000 });
  });

  test("the CLI's reset time comes before the gateway's", () => {
    const { watch, refuse } = watchedProvider();
    refuse(429, 1000);
    watch.event({ type: 'limit', message: 'Limit reached', resetsAt: 2000 });
    expect(watch.ending('a')).toEqual({ kind: 'usage_limit', resetsAt: 2000, message: 'Limit reached' });
  });

  test.for([
    [null, 'provider_transient'],
    [503, 'provider_transient'],
    [403, 'credentials'],
    [400, undefined],
  ] as const)('status %s is left to the CLI, and then counts as %s', ([status, cause]) => {
    const { watch, hopelessAfter, refuse } = watchedProvider();
    refuse(status);
    expect(hopelessAfter(3600)).toBe(false);
    expect((watch.ending('a') as { cause: string } | null)?.cause).toBe(cause);
  });
});
