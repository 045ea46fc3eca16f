// Keys that have no prefix of their own, and are known by where they stand.
import { isProviderKeyName } from '../../contract/index.js';
import { isReadable, isSecretName } from './ordinary.js';

const LOGIN_URL = /(?<![\w+])[a-z][\w+]{1,30}:\/\/[^\s:@/]{0,100}:([^\s@/'"`]{8,200})@[\w.-]{1,200}/g;
const ASSIGNMENT = /\b([A-Z][A-Z\d_]{2,60})['"]?[ \t]{0,4}[:=][ \t]{0,4}['"]?([\w+/=-]{20,300})(?![\w+/=.(-])/g;
const ENV_FILE = /(^|\/)(\.env(\.[\w.-]+)?|[^/]+\.env)$/;
const PUBLIC = /PUBLIC|PUBLISHABLE|ANON|SITE_KEY/;

const isGenerated = (value: string) => /\d/.test(value) && /[a-z]/i.test(value) && !isReadable(value);

export function findKeysByContext(path: string, text: string): { index: number; rule: string; value: string }[] {
  const isKey = (name: string) =>
    isProviderKeyName(name) || (ENV_FILE.test(path) && isSecretName(name) && !PUBLIC.test(name));
  return [
    ...Array.from(text.matchAll(LOGIN_URL)).flatMap(({ index, 0: value, 1: password = '' }) =>
      isGenerated(password) ? { index, rule: 'login-in-address', value } : [],
    ),
    ...Array.from(text.matchAll(ASSIGNMENT)).flatMap(({ index, 0: all, 1: name = '', 2: value = '' }) =>
      isKey(name) && isGenerated(value) && !/^\w+_test_/.test(value)
        ? { index: index + all.length - value.length, rule: name, value }
        : [],
    ),
  ];
}
