import type { Remote } from '../../git/index.js';
import type { User } from '../../trackers/index.js';
import type { Api, RequestParameters } from './api.js';

/** One repository's part of the API: paths are relative to `/repos/{owner}/{repo}`. */
export class Scope {
  readonly owner: string;
  readonly repo: string;

  constructor(
    readonly api: Api,
    readonly webUrl: string,
    readonly name: string,
    readonly self: () => Promise<User>,
  ) {
    [this.owner = '', this.repo = ''] = name.split('/');
  }

  get<Data>(path: string, parameters?: RequestParameters) {
    return this.api.get<Data>(...this.within(path, parameters));
  }

  /** Null only when the thing is gone: a repository that we can no longer see answers 404 too, and that throws. */
  async find<Data>(path: string, parameters?: RequestParameters): Promise<Data | null> {
    const found = await this.api.find<Data>(...this.within(path, parameters));
    if (!found) await this.get('');
    return found;
  }

  list<Item>(path: string, parameters?: RequestParameters, field?: string) {
    return this.api.list<Item>(...this.within(path, parameters), field);
  }

  write<Data>(method: 'POST' | 'PATCH' | 'PUT' | 'DELETE', path: string, parameters?: RequestParameters) {
    const [route, filled] = this.within(path, parameters);
    return this.api.write<Data>(`${method} ${route}`, filled);
  }

  /** For "look, then create": within this process, two with the same key never overlap. */
  withLock<Value>(key: string, work: () => Promise<Value>): Promise<Value> {
    const { turns } = this.api;
    const id = `${this.name} ${key}`;
    const turn = (turns.get(id) ?? Promise.resolve()).then(work, work);
    turns.set(id, turn);
    return turn.finally(() => turns.get(id) === turn && turns.delete(id));
  }

  /** Built from the configured address, never from one in an answer, so the token goes nowhere else. */
  remote(name = this.name): Remote {
    const { credentials } = this.api.options;
    return {
      url: `${this.webUrl}/${name}.git`,
      authorization: async () =>
        `Basic ${Buffer.from(`x-access-token:${await credentials.token()}`).toString('base64')}`,
      renew: credentials.forget && (async () => credentials.forget?.(await credentials.token())),
    };
  }

  protected within(path: string, parameters?: RequestParameters): [string, RequestParameters] {
    return [`/repos/{owner}/{repo}${path}`, { ...parameters, owner: this.owner, repo: this.repo }];
  }
}
