import { rootCertificates } from 'node:tls';
import { stringify } from 'yaml';
import { SANDBOX_HOME } from '../../../contract/index.js';
import type { RunGateway } from '../types.js';
import type { HostPackages, Registry } from './packages.js';

export const PROXY_PORT = 3128;
const PROXY_HOST = '127.0.0.1';
const PROXY = `http://${PROXY_HOST}:${PROXY_PORT}`;
/** Tests often reach their own server at the address that it listens on, 0.0.0.0. */
const NO_PROXY = 'localhost,127.0.0.1,::1,0.0.0.0';
const JAVA_NO_PROXY = 'localhost|127.*|[::1]';
const EXTRA_CERTIFICATES = '.config/pullwright/extra-ca.pem';
const ALL_CERTIFICATES = '.config/pullwright/ca-bundle.pem';

type Settings = Pick<RunGateway, 'env' | 'homeFiles'>;

/** Registries go in the user's files and not in variables, so that a repository's own settings still win. */
export function toolSettings(packages: HostPackages): Settings {
  const parts = [proxySettings(), javaSettings(), npmSettings(packages), pipSettings(packages), caSettings(packages)];
  return {
    env: Object.assign({}, ...parts.map((part) => part.env)),
    homeFiles: Object.assign({}, ...parts.map((part) => part.homeFiles)),
  };
}

const lines = (...texts: string[]) => `${texts.join('\n')}\n`;
const plainHttp = (registries: Registry[]) => registries.filter(({ url }) => url.protocol === 'http:');

function proxySettings(): Settings {
  return {
    env: {
      HTTP_PROXY: PROXY,
      HTTPS_PROXY: PROXY,
      NO_PROXY,
      http_proxy: PROXY,
      https_proxy: PROXY,
      no_proxy: NO_PROXY,
      NODE_USE_ENV_PROXY: '1',
    },
    homeFiles: { '.config/git/config': lines('[http]', `\tproxy = ${PROXY}`) },
  };
}

/** Java ignores the proxy variables. Gradle and the build wrappers read its properties; Maven reads only its file. */
function javaSettings(): Settings {
  const protocols = ['http', 'https'];
  const properties = protocols.map((name) => `-D${name}.proxyHost=${PROXY_HOST} -D${name}.proxyPort=${PROXY_PORT}`);
  const proxies = protocols.map(
    (name) =>
      `<proxy><id>pullwright-${name}</id><protocol>${name}</protocol><host>${PROXY_HOST}</host><port>${PROXY_PORT}</port><nonProxyHosts>localhost|127.*</nonProxyHosts></proxy>`,
  );
  return {
    env: { JAVA_TOOL_OPTIONS: `${properties.join(' ')} -Dhttp.nonProxyHosts=${JAVA_NO_PROXY}` },
    homeFiles: { '.m2/settings.xml': lines('<settings><proxies>', ...proxies, '</proxies></settings>') },
  };
}

/** npm, pnpm and Yarn 1 read `.npmrc` and the proxy variables. Later Yarn reads only its own file. */
function npmSettings({ npm }: HostPackages): Settings {
  const address = ({ url }: Registry) => url.href.replace(/\/$/, '');
  const main = npm.find(({ setting }) => setting === 'registry');
  const scopes = npm.filter((registry) => registry !== main);
  const direct = { httpProxy: '', httpsProxy: '' };
  const yarn = {
    httpProxy: PROXY,
    httpsProxy: PROXY,
    networkSettings: { localhost: direct, '127.0.0.1': direct },
    npmRegistryServer: main && address(main),
    npmScopes: Object.fromEntries(
      scopes.map((scope) => [scope.setting.slice(1, -':registry'.length), { npmRegistryServer: address(scope) }]),
    ),
    unsafeHttpWhitelist: plainHttp(npm).map(({ url }) => url.hostname),
  };
  return {
    env: main ? { COREPACK_NPM_REGISTRY: address(main) } : {},
    homeFiles: {
      '.yarnrc.yml': stringify(yarn, { aliasDuplicateObjects: false }),
      ...(npm.length > 0 && { '.npmrc': lines(...npm.map(({ setting, url }) => `${setting}=${url}`)) }),
    },
  };
}

function pipSettings({ pip, pipTrustedHosts }: HostPackages): Settings {
  if (pip.length === 0) return { env: {}, homeFiles: {} };
  const urls = (name: string) => pip.filter(({ setting }) => setting === name).map(({ url }) => url.href);
  const trusted = [...new Set([...pipTrustedHosts, ...plainHttp(pip).map(({ url }) => url.host)])];
  const options = {
    'index-url': urls('index-url'),
    'extra-index-url': urls('extra-index-url'),
    'trusted-host': trusted,
  };
  const pipLines = Object.entries(options).flatMap(([name, values]) =>
    values.length > 0 ? [`${name} = ${values.join(' ')}`] : [],
  );
  const uvLines = pip.map(
    ({ setting, url }) => `[[index]]\nurl = ${JSON.stringify(url.href)}\ndefault = ${setting === 'index-url'}`,
  );
  return {
    env: {},
    homeFiles: { '.config/pip/pip.conf': lines('[global]', ...pipLines), '.config/uv/uv.toml': lines(...uvLines) },
  };
}

/** Node adds to its roots; the other tools replace theirs, and so need the public ones too. */
function caSettings({ certificates }: HostPackages): Settings {
  if (certificates.length === 0) return { env: {}, homeFiles: {} };
  const bundle = `${SANDBOX_HOME}/${ALL_CERTIFICATES}`;
  return {
    env: {
      NODE_EXTRA_CA_CERTS: `${SANDBOX_HOME}/${EXTRA_CERTIFICATES}`,
      SSL_CERT_FILE: bundle,
      REQUESTS_CA_BUNDLE: bundle,
      CURL_CA_BUNDLE: bundle,
      GIT_SSL_CAINFO: bundle,
      PIP_CERT: bundle,
    },
    homeFiles: {
      [EXTRA_CERTIFICATES]: lines(...certificates),
      [ALL_CERTIFICATES]: lines(...rootCertificates, ...certificates),
    },
  };
}
