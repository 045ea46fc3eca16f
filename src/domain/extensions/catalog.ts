import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { z } from 'zod';
import {
  type CatalogItem,
  capabilitySchema,
  type ExtensionServer,
  extensionNameSchema,
  fixedHttpsUrlSchema,
  PullwrightError,
  toolListSchema,
} from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import { canonicalDigest } from './digest.js';
import { extensionsVariables } from './variables.js';

const MAX_FILE = 256 * 1024;
const INSTALLED = /^\/(usr\/local\/bin|usr\/bin|opt\/propr)\/[^\0]*[^/\0]$/;

const variableName = z.string().regex(/^[A-Za-z_]\w{0,127}$/, "give a variable's name, never its value");
const common = { id: extensionNameSchema, tools: toolListSchema, capability: capabilitySchema };

const entrySchema = z.discriminatedUnion('kind', [
  z.strictObject({
    ...common,
    kind: z.literal('stdio'),
    executable: z
      .string()
      .refine(
        (path) => INSTALLED.test(path) && posix.normalize(path) === path,
        'give an absolute path under /usr/local/bin, /usr/bin or /opt/propr',
      ),
    args: z.array(z.string().max(4096)).max(64).default([]),
    secretEnv: z.record(variableName, variableName).default({}),
  }),
  z.strictObject({
    ...common,
    kind: z.literal('https'),
    url: fixedHttpsUrlSchema,
    addresses: z
      .array(z.union([z.ipv4(), z.ipv6()], 'give an IP address'))
      .min(1)
      .max(32),
    bearerSecretRef: variableName.optional(),
    streaming: z.boolean().default(false),
  }),
]);
const fileSchema = z
  .array(entrySchema)
  .max(64)
  .refine((entries) => new Set(entries.map(({ id }) => id)).size === entries.length, 'give each entry its own id');

export type CatalogEntry = z.infer<typeof entrySchema> & { digest: string };
export type CatalogServer = Extract<ExtensionServer, { kind: 'catalog' }>;

const unusable = (problem: string) =>
  new PullwrightError('invalid_config', `The file in PROPR_EXTENSION_CATALOG_FILE ${problem}.`);

const referencesOf = (entry: CatalogEntry) =>
  entry.kind === 'stdio' ? Object.values(entry.secretEnv) : entry.bearerSecretRef ? [entry.bearerSecretRef] : [];

/** The operator's file. It is read anew for each question, so that an edit takes effect at the next check. */
export class Catalog {
  private readonly path: string | undefined;

  constructor(private readonly environment: Environment) {
    this.path = environment.read(extensionsVariables).PROPR_EXTENSION_CATALOG_FILE;
  }

  list(): CatalogItem[] {
    return this.entries().map((entry) => {
      const { id, digest, tools, capability } = entry;
      const references = referencesOf(entry);
      const configured = references.every((reference) => this.lookUp(reference));
      return { id, digest, tools, capability, secrets: { count: references.length, configured } };
    });
  }

  /** The entry that a profile chose, if it is installed unchanged and allows what the profile asks. */
  resolve({ name, catalogId, digest, capability, tools }: CatalogServer): CatalogEntry {
    const entry = this.entries().find(({ id }) => id === catalogId);
    const subject = `The catalog entry ${catalogId} of the server ${name}`;
    if (entry?.digest !== digest) {
      const problem = entry ? 'has changed' : 'is not installed';
      throw new PullwrightError('conflict', `${subject} ${problem}; choose an installed one in a new revision.`);
    }
    if (entry.capability !== capability) {
      throw new PullwrightError('invalid_input', `${subject} is a ${entry.capability} server; select it as one.`);
    }
    const extra = tools.find((tool) => !entry.tools.includes(tool));
    if (extra) throw new PullwrightError('invalid_input', `${subject} does not allow the tool ${extra}; leave it out.`);
    return entry;
  }

  /** The error does not name the reference, which only the operator may know. */
  secret(entry: CatalogEntry, reference: string): string {
    const value = this.lookUp(reference);
    if (value) return value;
    const problem = `A secret of the catalog entry ${entry.id} is not set`;
    throw new PullwrightError('invalid_config', `${problem}; the operator must set it in the service's environment.`);
  }

  secrets(): string[] {
    return this.entries().flatMap((entry) => referencesOf(entry).flatMap((reference) => this.lookUp(reference) ?? []));
  }

  private lookUp(reference: string): string | undefined {
    return Object.hasOwn(this.environment.raw, reference) ? this.environment.raw[reference]?.trim() : undefined;
  }

  private entries(): CatalogEntry[] {
    if (!this.path) return [];
    const written = parseJson(readOperatorFile(this.path));
    const { data, error } = fileSchema.safeParse(written);
    if (data) return data.map((entry, index) => ({ ...entry, digest: canonicalDigest((written as unknown[])[index]) }));
    const [issue] = error.issues;
    // Deeper parts of the path can be the names of secrets.
    const [index, field] = issue?.path ?? [];
    const place = index === undefined ? '' : ` in entry ${Number(index) + 1}${field ? `, ${String(field)}` : ''}`;
    throw unusable(`is not valid${place} (${issue?.message}); correct it`);
  }
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw unusable('is not JSON; save it as a JSON array in UTF-8, without comments or trailing commas');
  }
}

function readOperatorFile(path: string): Buffer {
  let file: number;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    throw unusable("cannot be opened; check that it exists, and that the service's user may read it");
  }
  try {
    const entry = fstatSync(file);
    if (!entry.isFile() || entry.size > MAX_FILE) throw unusable('is not a plain file of at most 256 KiB; make it one');
    if (![0, process.getuid?.()].includes(entry.uid))
      throw unusable("belongs to another user; give it to root or to the service's");
    if (entry.mode & 0o022) throw unusable('can be written by its group or by others; run "chmod go-w" on it');
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}
