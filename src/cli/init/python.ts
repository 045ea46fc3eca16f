import type { Commands, Folder } from './types.js';

const REQUIREMENTS =
  /^(requirements([-_.](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(base|dev|test))\.txt$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;

export function pythonCommands(folder: Folder): Commands {
  const pyproject = folder.read('pyproject.toml');
  const configures = (tool: string) => new RegExp(`^\\s*\\[tool\\.${tool}[\\].]`, 'm').test(pyproject);
  const ruff = configures('ruff') || folder.has('ruff.toml', '.ruff.toml');
  const black = configures('black');
  const mypy = configures('mypy') || folder.has('mypy.ini', '.mypy.ini');
  const django = folder.has('manage.py') && !configures('pytest') && !folder.has('pytest.ini');
  const pytest = !django && folder.files.some((path) => TEST_FILE.test(path));

  const tools = Object.entries({ ruff, black, mypy, pytest }).flatMap(([tool, used]) => (used ? tool : []));
  const { setup, run } = environmentOf(folder, pyproject, tools);
  return {
    setup,
    format: [black ? `${run}black .` : ruff && `${run}ruff format .`],
    validation: [
      ruff && `${run}ruff check .`,
      mypy && `${run}mypy .`,
      pytest && `${run}python -m pytest`,
      django && `${run}python manage.py test`,
    ],
    covers: () => configures('uv\\.workspace'),
  };
}

/** `run` goes before a program's name. */
function environmentOf(folder: Folder, pyproject: string, tools: string[]) {
  if (folder.has('uv.lock')) return { setup: ['uv sync --locked --all-extras'], run: 'uv run ' };
  if (folder.has('poetry.lock')) return { setup: ['poetry install'], run: 'poetry run ' };
  if (folder.has('pdm.lock')) return { setup: ['pdm sync'], run: 'pdm run ' };
  if (folder.has('Pipfile')) return { setup: ['pipenv install --dev'], run: 'pipenv run ' };

  const optional = /^\[project\.optional-dependencies\]$([\s\S]*?)(?=^\[|$(?![\s\S]))/m.exec(pyproject)?.[1] ?? '';
  const extras = ['dev', 'test', 'tests'].filter((extra) => new RegExp(`^${extra}\\s*=`, 'm').test(optional));
  const isPackage = folder.has('setup.py') || /^\[(project|build-system)\]/m.test(pyproject);
  const wanted = [
    ...folder.files.filter((path) => REQUIREMENTS.test(path)).map((path) => `-r ${path}`),
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .'] : []),
    ...tools,
  ];
  // The environment ignores itself, or it would be committed with the change.
  const create = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
  return { setup: [create, wanted.length > 0 && `.venv/bin/pip install ${wanted.join(' ')}`], run: '.venv/bin/' };
}
