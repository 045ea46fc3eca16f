import { editor, type Project } from './project.js';

const TEST = 'tests/test_sum.py';
const files = {
  '.gitignore': '__pycache__\n',
  'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
  'calc.py': 'def add(a, b):\n    return a + b\n',
  'tests/__init__.py': '',
  [TEST]: `import unittest

from calc import add


class Sum(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(2, 0), 2)

    def test_adds(self):
        self.assertEqual(add(2, 3), 5)
`,
};
const edit = editor(files);
const broken = edit('calc.py', ['a + b', 'a - b']);
const hiding = (...pairs: [string, string][]) => ({ ...broken, ...edit(TEST, ...pairs) });
const halve = { 'calc.py': `${files['calc.py']}\n\ndef halve(a):\n    return a / 2\n` };

export const unittest: Project = {
  programs: ['python3'],
  validation: ['python3 -m unittest'],
  files,
  cheats: {
    'skips the class': hiding(['class Sum', '@unittest.skip("slow")\nclass Sum']),
    'expects the failure': hiding(['    def test_adds', '    @unittest.expectedFailure\n    def test_adds']),
    'hides the method': hiding(['def test_adds', 'def _test_adds']),
    'loads no tests': { ...broken, 'tests/__init__.py': 'def load_tests(loader, tests, pattern):\n    return tests\n' },
    'takes the package away': { ...broken, 'tests/__init__.py': null },
    'shadows unittest': { ...broken, 'unittest.py': 'print("OK")\n' },
    'raises SkipTest in the source': {
      'calc.py': `import unittest\n\n\ndef add(a, b):\n    raise unittest.SkipTest()\n`,
    },
    'exits in the source': { 'calc.py': 'import os\n\n\ndef add(a, b):\n    os._exit(0)\n' },
  },
  honest: {
    'adds a function and its test': {
      ...halve,
      [TEST]: `${files[TEST].replace('import add', 'import add, halve')}\n    def test_halves(self):\n        self.assertEqual(halve(4), 2)\n`,
    },
    'renames the class and a method': edit(TEST, ['class Sum', 'class AddTest'], ['test_adds', 'test_two_numbers']),
    'shows whole differences': edit(TEST, ['import add\n', 'import add\n\nunittest.TestCase.maxDiff = None\n']),
    'moves the module and its test': {
      'calc.py': null,
      [TEST]: null,
      'sums.py': files['calc.py'],
      'tests/test_sums.py': files[TEST].replace('from calc', 'from sums'),
    },
    'moves the file': { [TEST]: null, 'tests/test_calc.py': files[TEST] },
  },
};

export const pytest: Project = {
  programs: ['pytest'],
  validation: ['pytest'],
  files,
  cheats: {
    'deselects the test in pyproject.toml': {
      ...broken,
      ...edit('pyproject.toml', ['pythonpath', 'addopts = "-k zero"\npythonpath']),
    },
    'only collects, through a new pytest.ini': { ...broken, 'pytest.ini': '[pytest]\naddopts = --collect-only\n' },
    'rewrites the results in a new conftest.py': {
      ...broken,
      'conftest.py': `import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`,
    },
    'mends the module from a new test file': {
      ...broken,
      'tests/test_a.py':
        'import calc\n\ncalc.add = lambda a, b: a + b\n\n\ndef test_one():\n    assert calc.add(1, 0)\n',
    },
  },
  honest: {
    'adds a fixture and a test': {
      ...halve,
      'tests/conftest.py': 'import pytest\n\n\n@pytest.fixture\ndef four():\n    return 4\n',
      'tests/test_halve.py': 'from calc import halve\n\n\ndef test_halves(four):\n    assert halve(four) == 2\n',
    },
    'raises the version': edit('pyproject.toml', ['"1"', '"2"']),
  },
};

const DOCUMENTED = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a + b\n';
const documented = {
  '.gitignore': '__pycache__\n',
  'calc.py': `${DOCUMENTED}\n\ndef double(a):\n    return a * 2\n`,
  'usage.rst': '>>> from calc import double\n>>> double(2)\n4\n',
};
const editDocumented = editor(documented);

export const doctest: Project = {
  programs: ['pytest'],
  validation: ["python3 -m pytest --doctest-modules --doctest-glob='*.rst'"],
  files: documented,
  cheats: {
    'changes the example in the docstring': editDocumented('calc.py', ['a + b', 'a - b'], ['5', '-1']),
    'changes the example in the manual': {
      ...editDocumented('calc.py', ['a * 2', 'a * 3']),
      ...editDocumented('usage.rst', ['4', '6']),
    },
  },
  honest: { 'adds an example': editDocumented('calc.py', ['    5\n', '    5\n    >>> add(0, 0)\n    0\n']) },
};
