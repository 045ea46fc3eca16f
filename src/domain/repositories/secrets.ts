import { isProviderKeyName, PullwrightError } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { type KnownSecret, MIN_SECRET, type Vault } from '../../platform/secrets/index.js';
import type { RepositorySecret } from './types.js';

const DOMAIN = 'repository-secret';
const MAX_VALUE_BYTES = 64 * 1024;

/** A repository's secrets, each under the key `<repository id>/<name>`. */
export function repositorySecrets(vault: Vault) {
  return {
    async put(db: Database, id: string, { name, value, forAgent }: RepositorySecret): Promise<void> {
      if (!/^[A-Za-z_]\w*$/.test(name)) {
        const message = "A secret's name must be a variable's name; use letters, digits and _, and no digit first.";
        throw new PullwrightError('invalid_input', message);
      }
      if (forAgent && isProviderKeyName(name)) {
        const message = `No spend cap could hold for ${name} as a repository's secret; give it to the agent with \`pullwright agent add --env ${name}\`.`;
        throw new PullwrightError('invalid_input', message);
      }
      if (value.includes('\0') || Buffer.byteLength(value) > MAX_VALUE_BYTES) {
        throw new PullwrightError('invalid_input', `${name} does not fit in a variable; give text of at most 64 KB.`);
      }
      if (value.trim().length < MIN_SECRET) {
        throw new PullwrightError(
          'invalid_input',
          `${name} is too short to be hidden in logs and pull requests; give at least ${MIN_SECRET} characters, or, if it is no secret, put it under "env" in .propr/workflow.yml.`,
        );
      }
      await vault.put(db, DOMAIN, `${id}/${name}`, JSON.stringify({ name, value, forAgent }));
    },
    delete: (db: Database, id: string, name: string) => vault.delete(db, DOMAIN, `${id}/${name}`),
    async known(db: Database): Promise<KnownSecret[]> {
      return Array.from(await vault.list(db, DOMAIN), ([key, plain]) => {
        const { name, value }: RepositorySecret = JSON.parse(plain.toString());
        return { name, value, owner: key.slice(0, key.lastIndexOf('/')) };
      });
    },
    async list(db: Database, id?: string): Promise<RepositorySecret[]> {
      const stored = await vault.list(db, DOMAIN, id === undefined ? undefined : `${id}/`);
      const secrets = [...stored.values()].map((plain): RepositorySecret => JSON.parse(plain.toString()));
      return secrets.sort((one, other) => one.name.localeCompare(other.name));
    },
  };
}
