import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import type { Environment } from '../config/index.js';
import { httpVariables } from './variables.js';

/** Where Debian's and Red Hat's families keep the authorities that git trusts. Node does not read them. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];
const HASHED_NAME = /^[\da-f]{8}\.\d+$/;

/** Node's authorities, the system's, and those that git's variables name. They are parsed at the first use. */
export function trustedAuthorities(environment: Environment): () => SecureContext {
  const values = environment.read(httpVariables);
  const named = [values.GIT_SSL_CAINFO, values.SSL_CERT_FILE, values.NODE_EXTRA_CA_CERTS, values.GIT_PROXY_SSL_CAINFO];
  const folders = [values.GIT_SSL_CAPATH, values.SSL_CERT_DIR].flatMap((list) => list?.split(':') ?? []);
  let context: SecureContext | undefined;
  return () => {
    if (context) return context;
    const files = new Set([...SYSTEM_BUNDLES, ...named.flatMap((path) => path ?? []), ...folders.flatMap(filesIn)]);
    const certificates = [...files].flatMap((path) => orNone(() => [readFileSync(path, 'utf8')]));
    context = createSecureContext({ ca: [...rootCertificates, ...certificates] });
    return context;
  };
}

function filesIn(folder: string): string[] {
  return orNone(() => readdirSync(folder))
    .filter((name) => HASHED_NAME.test(name))
    .map((name) => join(folder, name));
}

/** As in OpenSSL, a path that cannot be read adds no authority. The request that needed it then says so. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
