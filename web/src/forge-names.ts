import type { HostedForge } from './contract';

export const forgeNames: Record<HostedForge, string> = { github: 'GitHub', gitea: 'Gitea', gitlab: 'GitLab' };
