import { type Finding, PullwrightError } from '../../../contract/index.js';
import type { User } from '../../trackers/index.js';
import { refusedWith, tolerate } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import { sameName, type WireRepository } from '../rest/wire.js';

interface Team {
  permission: string;
  units_map?: Record<string, string>;
}

const writes = (permission = '') => ['write', 'admin', 'owner'].includes(permission);
const teamWrites = (team: Team) => writes(team.units_map?.['repo.code'] ?? team.permission);

const REMEDY =
  "Make GITEA_TOKEN's account an administrator of the repository, or list who may start work in GITHUB_USER_WHITELIST.";

/**
 * Gitea tells a user's permission only to a repository's administrator. Anyone may list its assignees, who are its
 * writers plus the members of its read-only teams: so only where there is such a team does a doubt remain.
 */
export function giteaAccess(scope: Scope, allowList: string[]) {
  async function hasReadOnlyTeam(): Promise<boolean> {
    // 405: the owner is a person, so there are no teams.
    const teams = await scope.get<Team[]>('/teams').catch(tolerate(405));
    return teams?.some((team) => !teamWrites(team)) ?? false;
  }

  async function inferCanWrite(user: User): Promise<boolean> {
    const assignees = await scope.get<User[]>('/assignees');
    if (!assignees.some(({ id }) => id === user.id)) return false;
    if (!(await hasReadOnlyTeam())) return true;
    if (allowList.length > 0) return allowList.some((login) => sameName(login.replace(/^@/, ''), user.login));
    const remedy = REMEDY.replace('Make', 'make');
    throw new PullwrightError(
      'forge_unauthorized',
      `Gitea will not tell whether ${user.login} may write to ${scope.name}; ${remedy}`,
    );
  }

  return {
    async canWrite(user: User): Promise<boolean> {
      try {
        const found = await scope.find<{ permission: string }>('/collaborators/{login}/permission', {
          login: user.login,
        });
        return writes(found?.permission);
      } catch (error) {
        if (refusedWith(error, 403)) return inferCanWrite(user);
        throw error;
      }
    },
    async diagnose(repository: WireRepository): Promise<Omit<Finding, 'subject'>[]> {
      if (repository.permissions?.admin || allowList.length > 0 || !(await hasReadOnlyTeam())) return [];
      const detail = 'A team has read-only access, and Gitea will not tell this account which members may write.';
      return [{ status: 'problem', detail, remedy: REMEDY }];
    },
  };
}
