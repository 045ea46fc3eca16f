import { PullwrightError } from '../../contract/index.js';

export const notAdministrator = () =>
  new PullwrightError(
    'forbidden',
    'Agent extensions need a durable administrator; have one saved as an administrator in Access first.',
  );
