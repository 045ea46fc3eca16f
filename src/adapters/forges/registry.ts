import { sharedVariables } from './adapter.js';
import { createGitea, giteaVariables } from './gitea/index.js';
import { createGitHub, githubVariables } from './github/index.js';
import { createGitLab, gitlabVariables } from './gitlab/index.js';
import { createLocal } from './local/index.js';

/** In the order in which they are asked. Gitea also sends GitHub's webhook headers, so it comes before GitHub. */
export const registry = { local: createLocal, gitea: createGitea, github: createGitHub, gitlab: createGitLab };

export const forgeVariables = { ...githubVariables, ...giteaVariables, ...gitlabVariables, ...sharedVariables };
