import { hasCode, type LiveStep, messageOf, PullwrightError } from '../../contract/index.js';

/** What each step asks of the credentials, in words that fit any forge. */
const NEEDS = {
  access: 'read access to the repository and to their own account',
  issue: 'write access to issues, which must be switched on',
  label: "write access to issues and labels, and read access to the repository's members",
  comment: 'write access to issues',
  push: "write access to the repository's contents",
  status: 'write access to commit statuses',
  'pull request': 'write access to contents and to pull requests, which must be switched on',
  'line comment': 'write access to pull requests',
  'follow-up': 'write access to contents and to pull requests',
  checks: 'read access to commit statuses and CI results',
  agent: null,
  close: 'write access to issues, pull requests and contents',
};

type StepName = keyof typeof NEEDS;

export interface Passed<Value> {
  detail: string;
  /** What later steps build on. */
  value: Value;
  /** Makes it a warning. */
  remedy?: string;
}

export const failed = (message: string) => new PullwrightError('conflict', message);
export const refused = (message: string) => new PullwrightError('forge_unauthorized', message);

/** Forges also answer "not found" for what the credentials may not see. */
const isRefusal = (error: unknown) => hasCode(error, 'forge_unauthorized', 'forge_not_found', 'git_unauthorized');

/** Collects the table. A step that fails ends only those that need its value. */
export class Report {
  readonly steps: LiveStep[] = [];

  constructor(
    private readonly redact: (step: LiveStep) => LiveStep,
    private readonly watcher: { signal?: AbortSignal; onStep?(step: LiveStep): void },
  ) {}

  /** `input` is the value of the step that this one needs. Gives null unless it passes. */
  async step<Input, Value>(
    subject: StepName,
    input: Input | null,
    run: (input: Input) => Promise<Passed<Value>>,
  ): Promise<Value | null> {
    if (this.watcher.signal?.aborted && subject !== 'close')
      return this.add({ subject, status: 'skipped', detail: 'The check was stopped.' });
    if (input === null) return this.add({ subject, status: 'skipped', detail: 'It needs a step that did not pass.' });
    try {
      const { detail, value, remedy } = await run(input);
      this.add(remedy ? { subject, status: 'warning', detail, remedy } : { subject, status: 'ok', detail });
      return value;
    } catch (error) {
      return this.problem(subject, error);
    }
  }

  problem(subject: StepName, error: unknown): null {
    const needs = isRefusal(error) && NEEDS[subject];
    const remedy = needs ? { remedy: `The credentials need ${needs}.` } : {};
    return this.add({ subject, status: 'problem', detail: messageOf(error), ...remedy });
  }

  private add(step: LiveStep): null {
    const shown = this.redact(step);
    this.steps.push(shown);
    this.watcher.onStep?.(shown);
    return null;
  }
}
