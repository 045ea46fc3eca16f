import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { type Client, createClient, OWNER_TOKEN_FILE } from '../../contract/index.js';
import { Environment, variable } from '../../platform/config/index.js';

const DEFAULT_URL = 'http://127.0.0.1:4000';
const ADDRESS_FILE = 'service-url';
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const cliVariables = {
  PROPR_API_URL: variable.url(
    `Where commands find the service. Default: where it was started with this data directory, else ${DEFAULT_URL}.`,
  ),
  PROPR_API_TOKEN: {
    ...variable.custom(
      "The token that commands send. Default, for a service on this machine: the owner's.",
      'a token, without spaces',
      z
        .string()
        .regex(/^[!-~]+$/)
        .optional(),
    ),
    secret: true,
  },
};

export function connect(environment = new Environment()): Client {
  const { PROPR_API_URL, PROPR_API_TOKEN } = environment.read(cliVariables);
  const localUrl = readDataFile(environment, ADDRESS_FILE) ?? DEFAULT_URL;
  const url = PROPR_API_URL ?? localUrl;
  const { hostname } = new URL(url);
  // This machine's token is never offered to another machine's service.
  const isLocal = LOOPBACK.test(hostname) || hostname === new URL(localUrl).hostname;
  const token = PROPR_API_TOKEN ?? (isLocal ? readDataFile(environment, OWNER_TOKEN_FILE) : undefined);
  return createClient({ url, token });
}

/** Tells commands on this machine where the service is. Returns the way to take that back. */
export function recordAddress(environment: Environment, url: string): () => void {
  const path = join(environment.dataDir, ADDRESS_FILE);
  writeFileSync(path, `${url}\n`, { mode: 0o600 });
  return () => {
    if (readDataFile(environment, ADDRESS_FILE) === url) rmSync(path, { force: true });
  };
}

function readDataFile({ dataDir }: Environment, name: string): string | undefined {
  const path = join(dataDir, name);
  return (existsSync(path) && readFileSync(path, 'utf8').trim()) || undefined;
}
