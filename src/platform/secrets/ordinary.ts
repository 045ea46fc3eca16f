import { readFileSync } from 'node:fs';
import wordListPath from 'word-list';

/** Default logins and settings that a dictionary lacks. */
const DEFAULTS =
  /^(postgres(ql)?|mysql|mariadb|mongo(db)?|redis|rabbitmq|minio(admin)?|clickhouse|keycloak|localstack|localhost|changeme|changeit|(my|test|db|root|admin|dev)?[-_]?(pass(word|wd)?|secret|user(name)?|admin|root|test))(1|123)?$/i;
/** Hosts that only a developer's machine, a container network or a manual has. */
const LOCAL_HOST =
  /^([\w-]+|127(\.\d+){3}|0\.0\.0\.0|\[::1\]|host\.docker\.internal|(.*\.)?(example(\.\w+)?|localhost|test|invalid))$/i;
const LOGIN = /^(?:[\w+:]{1,30}:\/\/)?([^\s:@/]*):([^\s@/]+)@(\[::1\]|[^\s/:?,'"`]+)/;
const SECRET_NAME =
  /(KEY|TOKEN|SECRETS?|PASS|PASSWORD|PASSWD|PASSPHRASE|PWD|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE|SALT|HEADERS|WEBHOOK)(_|\d|$)|(^|_)(PAT|PW|PIN|DSN)(_|$)/i;
const STAND_IN =
  /example|placeholder|changeme|redacted|your[-_]|dummy|x{6}|\*{3}|\.{3}|…|0{8}|abcdefgh|12345678|\$\{|\$\(|\{\{|^\$[a-z_]+$|^%\(?\w+\)?[%s]?$|^#?\{.*\}$|^<.*>$|^\[.*\]$/i;

interface Login {
  /** `user:password@host`. */
  text: string;
  password: string;
  host: string;
}

/** The login in an address, with or without its scheme. */
export function loginIn(address: string): Login | null {
  const [, user, password, host] = LOGIN.exec(address) ?? [];
  return password && host ? { text: `${user}:${password}@${host}`, password, host } : null;
}

/** A value that any text may hold by chance, so that hiding it would protect nothing and garble the rest. */
export function isOrdinary(value: string): boolean {
  const login = loginIn(value);
  if (login) return LOCAL_HOST.test(login.host) && isWord(login.password) && !value.includes('?');
  return isWord(value) || /^(\w+:\/\/)?(localhost|127\.0\.0\.1)(:\d+)?(\/[a-z_]*\d?)?$/.test(value);
}

function isWord(value: string): boolean {
  if (DEFAULTS.test(value)) return true;
  return /^([A-Z]?[a-z]+|[A-Z]+)$/.test(value) && readFileSync(wordListPath).includes(`\n${value.toLowerCase()}\n`);
}

export const isSecretName = (name: string) => SECRET_NAME.test(name);

/** Whether an agent's variable holds a secret, and not a setting such as a model's name, a path or an address. */
export function isSecretVariable(name: string, value: string): boolean {
  return isSecretName(name) || /secret|token|passw/i.test(value) || loginIn(value) !== null || !isReadable(value);
}

/** Made of words, short codes and small numbers, which no generated key is. */
export function isReadable(value: string): boolean {
  const isReadablePart = (part: string) =>
    /^(\w{0,3}|\d{1,8}|\d{0,2}([A-Z]?[a-z]{2,14}|([A-Z]?[a-z]{3,14})([A-Z][a-z]{2,14}){1,3}|[A-Z]{2,14})\d{0,3})$/.test(
      part,
    ) && !/[b-df-hj-np-tv-xz]{6}/i.test(part);
  return value.length <= 1000 && value.split(/[^A-Za-z0-9]+/).every(isReadablePart);
}

/** Whether text in the shape of a key only shows where one would go. */
export function isPlaceholder(key: string): boolean {
  // In a long key, any short run of characters can occur by chance.
  if (key.includes('PRIVATE KEY')) return new Set(key.replace(/-----.*?-----/g, '')).size < 20;
  return STAND_IN.test(key) || /(.)\1{11}/.test(key) || /^[A-Z_]+$/.test(key);
}

/** A default on a developer's machine, or an example of an address. */
export function isHarmlessLogin({ password, host }: Login): boolean {
  return DEFAULTS.test(password) || isPlaceholder(password) || (LOCAL_HOST.test(host) && isReadable(password));
}
