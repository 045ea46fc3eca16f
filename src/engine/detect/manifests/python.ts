import { posix } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { quotedPath } from '../shell.js';
import type { Commands, Folder } from './types.js';

const REQUIREMENTS =
  /^(requirements([-_.](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(base|dev|test|testing))\.txt$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;
const TEST_GROUPS = ['dev', 'test', 'tests', 'testing'];

/** The environment ignores itself, or it would be committed with the change. */
export const CREATE_VENV = "python3 -m venv .venv && echo '*' > .venv/.gitignore";

const table = z.record(z.string(), z.unknown());
const pyprojectSchema = z.object({
  project: z
    .object({ dependencies: z.array(z.string()).default([]), 'optional-dependencies': table.default({}) })
    .optional(),
  'build-system': table.optional(),
  tool: z.record(z.string(), table.catch({})).default({}),
});
type Pyproject = z.infer<typeof pyprojectSchema>;

export async function pythonCommands(folder: Folder): Promise<Commands> {
  const pyproject = pyprojectSchema.parse(parse(await folder.read('pyproject.toml')));
  const { tool } = pyproject;
  const ruff = 'ruff' in tool || folder.has('ruff.toml', '.ruff.toml');
  const black = 'black' in tool;
  const mypy = 'mypy' in tool || folder.has('mypy.ini', '.mypy.ini');
  const runner = await testRunner(folder);

  const used = { ruff, black, mypy, pytest: runner === '-m pytest' };
  const tools = Object.entries(used).flatMap(([name, isUsed]) => (isUsed ? name : []));
  const { setup, run } = environmentOf(folder, pyproject, tools);
  const withHostPython = `${folder.files.some((path) => /^src\/.*\.py$/.test(path)) ? 'PYTHONPATH=src ' : ''}python3 ${runner}`;
  const tests = run ? `${run}python ${runner}` : withHostPython;
  return {
    setup,
    format: [black ? `${run}black .` : ruff && `${run}ruff format .`],
    validation: [ruff && `${run}ruff check .`, mypy && `${run}mypy .`, runner !== null && tests],
    // Where nothing can be installed, the host's own Python may still have all that the tests need.
    instead: run ? { [tests]: withHostPython } : {},
    covers: () => tool.uv?.workspace !== undefined,
  };
}

/** The arguments for Python that run the tests. */
async function testRunner(folder: Folder): Promise<string | null> {
  const settings = [
    'pyproject.toml',
    'setup.cfg',
    'tox.ini',
    ...folder.files.filter((path) => REQUIREMENTS.test(path)),
  ];
  const wantsPytest =
    folder.has('pytest.ini', 'conftest.py', 'tests/conftest.py') ||
    (await Promise.all(settings.map(folder.read))).some((text) => /^[^#\n]*\bpytest\b/m.test(text));
  if (folder.has('manage.py') && !wantsPytest) return 'manage.py test';
  const tests = folder.files.filter((path) => TEST_FILE.test(path));
  if (tests.length === 0) return null;

  // unittest would pass over plain functions, other file names and other folders without a word.
  const [top = '.', ...others] = new Set(tests.map((path) => (path.includes('/') ? (path.split('/')[0] ?? '') : '.')));
  const isFound = (path: string) =>
    posix.basename(path).startsWith('test') &&
    (posix.dirname(path) === top || folder.has(posix.join(posix.dirname(path), '__init__.py')));
  if (wantsPytest || others.length > 0 || !tests.every(isFound)) return '-m pytest';
  const sources = await Promise.all(tests.slice(0, 20).map(folder.read));
  if (
    sources.some((text) => /^(def test|(import|from) pytest)/m.test(text)) ||
    !sources.join('').includes('unittest')
  ) {
    return '-m pytest';
  }
  return top === '.' || folder.has(`${top}/__init__.py`) ? '-m unittest' : `-m unittest discover -s ${quotedPath(top)}`;
}

/** `run` goes before a program's name. It is empty when there is nothing to install. */
function environmentOf(folder: Folder, pyproject: Pyproject, tools: string[]) {
  if (folder.has('uv.lock')) return { setup: ['uv sync --locked --all-extras'], run: 'uv run ' };
  if (folder.has('poetry.lock')) return { setup: ['poetry install'], run: 'poetry run ' };
  if (folder.has('pdm.lock')) return { setup: ['pdm sync'], run: 'pdm run ' };
  if (folder.has('Pipfile')) return { setup: ['pipenv install --dev'], run: 'pipenv run ' };

  const { project } = pyproject;
  const extras = TEST_GROUPS.filter((extra) => extra in (project?.['optional-dependencies'] ?? {}));
  const isPackage = folder.has('setup.py') || project !== undefined || 'build-system' in pyproject;
  const wanted = [
    ...folder.files.filter((path) => REQUIREMENTS.test(path)).map((path) => `-r ${path}`),
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...tools,
  ];
  if (wanted.length === 0) return { setup: [], run: '' };
  return { setup: [CREATE_VENV, `.venv/bin/pip install ${wanted.join(' ')}`], run: '.venv/bin/' };
}
