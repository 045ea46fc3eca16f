import { CALCULATOR } from '../../support/calculator.js';

/** The calculator, with these steps in its CI and no list of checks. */
export const withCi = (steps: string[], files = {}) => ({
  ...CALCULATOR,
  '.propr/workflow.yml': 'limits: {max_repair_rounds: 0}\n',
  '.github/workflows/ci.yml': JSON.stringify({
    on: 'pull_request',
    jobs: { test: { 'runs-on': 'ubuntu-latest', steps: steps.map((run) => ({ run })) } },
  }),
  ...files,
});
