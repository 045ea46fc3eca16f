import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { fromPep440 } from '../versions.js';
import type { Entry, Parser } from './reader.js';

/** A field of another type than expected is taken as absent, so that it does not cost the rest of the file. */
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const text = lenient(z.string());
const oneOrMany = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => [value].flat(), z.array(schema));

const entry = (tool: string, spec: string | undefined, kind: Entry['kind']): Entry[] =>
  spec ? [{ tool, specs: [spec], kind }] : [];

function lines(content: string): string[] {
  return content.split(/[\r\n]+/).flatMap((line) => line.split('#')[0]?.trim() || []);
}

/** Of several versions, the first is the default. nvm also allows `key=value` lines. */
export const plainFile =
  (tool: string): Parser =>
  (content) => {
    const first = lines(content).find((line) => !/^[\w-]+ ?=/.test(line));
    if (!first) throw new Error('it names no version');
    return entry(tool, first, 'file');
  };

const toolVersions: Parser = (content) =>
  lines(content).map((line) => {
    const [tool = '', spec = ''] = line.split(/\s+/);
    return { tool, specs: [spec], kind: 'file' };
  });

const miseVersion = z.union([z.object({ version: z.string() }).transform(({ version }) => version), z.coerce.string()]);
const miseSchema = z.object({ tools: z.record(z.string(), oneOrMany(miseVersion)).default({}) });

/** Only names and versions are taken. mise itself never sees the file, whose other keys can run code. */
const miseToml: Parser = (content) =>
  Object.entries(miseSchema.parse(parseToml(content)).tools).flatMap(([tool, [spec]]) => entry(tool, spec, 'file'));

const rustToolchainSchema = z.object({ toolchain: lenient(z.object({ channel: text })) });

const rustToolchain: Parser = (content) =>
  content.includes('[toolchain]') || content.includes('=')
    ? entry('rust', rustToolchainSchema.parse(parseToml(content)).toolchain?.channel, 'file')
    : plainFile('rust')(content);

const devEngine = lenient(oneOrMany(z.object({ name: z.string(), version: text })));
const jsTools = lenient(z.object({ node: text, npm: text, pnpm: text, yarn: text, bun: text }));
const packageSchema = z.object({
  packageManager: text,
  volta: jsTools,
  engines: jsTools,
  devEngines: lenient(z.object({ runtime: devEngine, packageManager: devEngine })),
});

const packageJson: Parser = (content) => {
  const { packageManager, volta = {}, engines = {}, devEngines } = packageSchema.parse(JSON.parse(content));
  const [manager = '', ...version] = packageManager?.replace(/^\^/, '').split('@') ?? [];
  const forDevelopment = [devEngines?.runtime?.[0], devEngines?.packageManager?.[0]];
  return [
    ...(manager ? entry(manager, version.join('@') || '*', version.length > 0 ? 'file' : 'range') : []),
    ...Object.entries<string | undefined>(volta).flatMap(([tool, spec]) => entry(tool, spec, 'file')),
    ...forDevelopment.flatMap((engine) => (engine ? entry(engine.name, engine.version ?? '*', 'range') : [])),
    // Projects write "please-use-yarn" there to turn a package manager away.
    ...Object.entries<string | undefined>(engines).flatMap(([tool, spec = '']) =>
      /\d/.test(spec) ? entry(tool, spec, 'range') : [],
    ),
  ];
};

/** Both of its versions are minimums. */
const goMod: Parser = (content) => {
  const minimum = (directive: string) => {
    const words = lines(content).map((line) => line.split(/\s+/));
    const version = /\d+(\.\d+){1,2}/.exec(words.find(([name]) => name === directive)?.[1] ?? '')?.[0];
    return entry('go', version && `>=${version}`, 'range');
  };
  return [...minimum('toolchain'), ...minimum('go')];
};

const pyprojectSchema = z.object({
  project: lenient(z.object({ 'requires-python': text })),
  tool: lenient(
    z.object({
      poetry: lenient(z.object({ dependencies: lenient(z.object({ python: text })) })),
      uv: lenient(z.object({ 'required-version': text })),
    }),
  ),
});

const pyproject: Parser = (content) => {
  const { project, tool } = pyprojectSchema.parse(parseToml(content));
  return [
    ...entry('python', fromPep440(project?.['requires-python'] ?? tool?.poetry?.dependencies?.python ?? ''), 'range'),
    ...entry('uv', fromPep440(tool?.uv?.['required-version'] ?? ''), 'range'),
  ];
};

const rustVersion = lenient(z.object({ 'rust-version': text }));
const cargoSchema = z.object({ package: rustVersion, workspace: lenient(z.object({ package: rustVersion })) });

const cargoToml: Parser = (content) => {
  const manifest = cargoSchema.parse(parseToml(content));
  const minimum = manifest.package?.['rust-version'] ?? manifest.workspace?.package?.['rust-version'];
  return entry('rust', minimum && `>=${minimum}`, 'range');
};

/** Where two name the same tool, the earlier one wins. */
export const VERSION_FILES = new Map<string, Parser>([
  ['mise.toml', miseToml],
  ['.mise.toml', miseToml],
  ['.config/mise.toml', miseToml],
  ['.config/mise/config.toml', miseToml],
  ['.tool-versions', toolVersions],
  ['.nvmrc', plainFile('node')],
  ['.node-version', plainFile('node')],
  ['.bun-version', plainFile('bun')],
  ['.python-version', plainFile('python')],
  ['.go-version', plainFile('go')],
  ['.ruby-version', plainFile('ruby')],
  ['.java-version', plainFile('java')],
  ['rust-toolchain', rustToolchain],
  ['rust-toolchain.toml', rustToolchain],
  ['package.json', packageJson],
  ['go.mod', goMod],
  ['pyproject.toml', pyproject],
  ['Cargo.toml', cargoToml],
]);
