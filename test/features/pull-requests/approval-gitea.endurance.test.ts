import { afterAll, beforeAll, describe, test } from 'vitest';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { approvalStory, webhookApprovalStory } from './approval-story.js';

describe.skipIf(giteaMissing)('on Gitea', () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  test('only an approval of the head lets a change with a concern be merged', () => approvalStory(gitea));
  test('an approval counts when a webhook brings it, and no longer once it is dismissed', () =>
    webhookApprovalStory(gitea));
});
