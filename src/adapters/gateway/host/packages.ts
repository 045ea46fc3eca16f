import { rootCertificates } from 'node:tls';
import type { Environment } from '../../../platform/config/index.js';
import { npmConfig, pipConfig, readOptional } from './config-files.js';

const PUBLIC_REGISTRIES = ['registry.npmjs.org', 'pypi.org'];
const CA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----/g;

export interface Registry {
  /** `registry` or `@scope:registry` for npm; `index-url` or `extra-index-url` for pip. */
  setting: string;
  /** Without credentials. */
  url: URL;
}

/** Where the host gets its packages, as far as that differs from the tools' defaults. */
export interface HostPackages {
  npm: Registry[];
  pip: Registry[];
  /** Hosts whose certificates pip does not check. */
  pipTrustedHosts: string[];
  /** In PEM form; only those that are not among Node's own roots. */
  certificates: string[];
}

export async function hostPackages(environment: Environment): Promise<HostPackages> {
  const [npm, pip] = await Promise.all([npmConfig(environment), pipConfig(environment)]);
  const words = (value: string | undefined) => value?.split(/\s+/).filter(Boolean) ?? [];
  const registries = (config: typeof npm, settings: RegExp) =>
    Object.keys(config)
      .filter((setting) => settings.test(setting))
      .flatMap((setting) => words(config[setting]).flatMap((text) => registryAt(setting, text)));
  return {
    npm: registries(npm, /^(@[\w.~-]+:)?registry$/),
    pip: registries(pip, /^(extra-)?index-url$/),
    pipTrustedHosts: words(pip['trusted-host']),
    certificates: await extraCertificates([...CA_VARIABLES.map((name) => environment.raw[name]), npm.cafile, pip.cert]),
  };
}

export const isPublicRegistry = ({ url }: Registry) => PUBLIC_REGISTRIES.includes(url.hostname);

function registryAt(setting: string, text: string): Registry[] {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return [];
  const { origin, pathname } = new URL(text);
  const registry = { setting, url: new URL(origin + pathname) };
  return isPublicRegistry(registry) && ['registry', 'index-url'].includes(setting) ? [] : [registry];
}

/** Takes only certificates from the files, which may hold a private key too. */
async function extraCertificates(paths: (string | undefined)[]): Promise<string[]> {
  const text = (await Promise.all([...new Set(paths)].map(readOptional))).join('\n');
  if (!text.trim()) return [];
  const byContent = (pem: string) =>
    new Map([...pem.matchAll(CERTIFICATE)].map(([whole, body = '']) => [body.replace(/\s/g, ''), whole]));
  const roots = byContent(rootCertificates.join('\n'));
  return [...byContent(text)].flatMap(([content, pem]) => (roots.has(content) ? [] : [pem]));
}
