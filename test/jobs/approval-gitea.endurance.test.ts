import { onTestFinished, test } from 'vitest';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { approvalStory } from './approval-story.js';

test.skipIf(giteaMissing)('on Gitea, only an approval of the head lets a change with a concern be merged', async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  await approvalStory(gitea);
});
