import { join, posix } from 'node:path';
import { SANDBOX_HOME } from '../../../contract/index.js';
import type { LoginSpec } from '../adapter.js';
import { count, isToken, type JsonObject, object, parseObject } from '../json.js';
import { ownerOf } from '../jwt.js';

export const DATA_HOME = '.local/share';
const AUTH_FILE = 'opencode/auth.json';

const entriesOf = (file: string) => object(parseObject(file));

function isRefresh(given: JsonObject, left: JsonObject, current: JsonObject): boolean {
  const wellFormed = given.type === 'oauth' && left.type === 'oauth' && isToken(left.access) && isToken(left.refresh);
  const sameAccount = left.accountId === given.accountId && ownerOf(left.access) === ownerOf(given.access);
  return wellFormed && sameAccount && count(left.expires) > count(given.expires) && current.access === given.access;
}

/** `dataDirOf` gives the host's data folder that goes with a configuration folder, if there is one. */
export const opencodeLogin = (hostDir: string, dataDirOf: (dir: string) => string | undefined): LoginSpec => ({
  hostDir,
  files(dir, { XDG_DATA_HOME }) {
    const moved = XDG_DATA_HOME && posix.relative(SANDBOX_HOME, posix.resolve('/', XDG_DATA_HOME));
    const target = join(moved && !/^(\.\.|workspace)(\/|$)/.test(moved) ? moved : DATA_HOME, AUTH_FILE);
    const dataDir = dataDirOf(dir);
    const sources = [join(dir, 'xdg-data', AUTH_FILE), ...(dataDir ? [join(dataDir, 'auth.json')] : [])];
    return {
      credentials: sources.map((source) => ({ source, target })),
      config: ['opencode.json', 'opencode.jsonc'].map((name) => ({
        source: join(dir, name),
        target: `.config/opencode/${name}`,
      })),
    };
  },
  inspect(file) {
    const entries = Object.values(entriesOf(file)).map(object);
    const secrets = entries.flatMap(({ key, token, access, refresh }) => [key, token, access, refresh]).filter(isToken);
    if (secrets.length === 0) return null;
    const isOauth = ({ type }: JsonObject) => type === 'oauth';
    return { billing: entries.every(isOauth) ? 'subscription' : 'key', rotates: entries.some(isOauth), secrets };
  },
  refresh(versions) {
    const [given, left, current] = [entriesOf(versions.given), entriesOf(versions.left), entriesOf(versions.current)];
    const renewed = Object.keys(given)
      .filter((name) => isRefresh(object(given[name]), object(left[name]), object(current[name])))
      .map((name) => {
        const { access, refresh, expires } = object(left[name]);
        return [name, { ...object(current[name]), access, refresh, expires }];
      });
    return renewed.length > 0 ? JSON.stringify({ ...current, ...Object.fromEntries(renewed) }, null, 2) : null;
  },
  preferredFor: (model) => model === null,
  command: (dir) => ({ argv: ['opencode', 'auth', 'login'], env: { XDG_DATA_HOME: join(dir, 'xdg-data') } }),
});
