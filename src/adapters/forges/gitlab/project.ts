import type { User } from '../../trackers/index.js';
import type { RequestParameters } from '../rest/api.js';
import { Scope } from '../rest/scope.js';
import { toUser, type WireProject, type WireUser } from './wire.js';

/** The lowest role that may push. */
export const DEVELOPER = 30;

/** One project's part of the API: paths are relative to `/projects/{path with namespace}`. */
export class Project extends Scope {
  /** For downloads, which do not go through the API's client. */
  get apiUrl(): string {
    return `${this.api.options.baseUrl}/projects/${encodeURIComponent(this.name)}`;
  }

  settings(): Promise<WireProject> {
    return this.get('');
  }

  /** The highest role, be it direct, inherited or from an invited group; 0 for none. */
  async roleOf({ id }: User): Promise<number> {
    type Member = { access_level: number; state: string; membership_state?: string };
    const member = await this.find<Member>('/members/all/{user}', { user: id });
    return member?.state === 'active' && member.membership_state !== 'awaiting' ? member.access_level : 0;
  }

  async userNamed(username: string): Promise<User | null> {
    return toUser((await this.api.get<WireUser[]>('/users', { username }))[0]);
  }

  protected override within(path: string, parameters?: RequestParameters): [string, RequestParameters] {
    return [`/projects/{project}${path}`, { ...parameters, project: this.name }];
  }
}
