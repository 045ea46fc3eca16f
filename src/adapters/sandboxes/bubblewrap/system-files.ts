// What the system's programs read outside /usr. The rest of /etc and /var describes the host, or holds its secrets.
import { existsSync, readdirSync } from 'node:fs';
import { entriesOf } from './program-folders.js';

export const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store'];

const ETC = [
  ...['alternatives', 'ld.so.cache', 'ld.so.conf', 'ld.so.conf.d', 'localtime', 'timezone', 'locale.alias'],
  ...['os-release', 'debian_version', 'lsb-release', 'redhat-release'],
  ...['ssl/certs', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/tls/openssl.cnf', 'pki/ca-trust', 'pki/java'],
  ...['ca-certificates', 'crypto-policies', 'protocols', 'services', 'mime.types', 'fonts', 'terminfo'],
  ...['maven/m2.conf', 'maven/logging', 'groovy', 'mono/config', 'dotnet', 'bazel.bazelrc'],
  ...['R/Makeconf', 'R/Renviron', 'R/ldpaths', 'R/repositories', 'R/javaconf'],
  ...['chromium.d', 'chromium/chromium.conf', 'firefox-esr', 'libreoffice'],
  ...['groff', 'texmf', 'ghostscript', 'papersize', 'xml', 'sgml'],
];
const VERSIONED_ETC = /^(java-\d+-openjdk|python3[.\d]*|perl|ImageMagick-\d)$/;
/** Not those of PHP's web servers, which often hold an application's variables. */
const PHP_PARTS = ['cli', 'mods-available'];
const VAR = ['lib/gems', 'lib/ghc', 'lib/ghostscript', 'lib/texmf', 'cache/fontconfig'];

/** Those that this host has. */
export function systemFiles(): string[] {
  const php = entriesOf('/etc/php').flatMap(({ name }) => PHP_PARTS.map((part) => `php/${name}/${part}`));
  const etc = [...ETC, ...php, ...readdirSync('/etc').filter((name) => VERSIONED_ETC.test(name))];
  return [...etc.map((name) => `/etc/${name}`), ...VAR.map((name) => `/var/${name}`)].filter(existsSync);
}
