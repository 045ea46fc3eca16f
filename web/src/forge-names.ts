import type { HostedForge } from './model';

export const forgeNames: Record<HostedForge, string> = { github: 'GitHub', gitea: 'Gitea' };
