import { editor, type Project } from './project.js';

function goProject(): Project {
  const TEST = 'sum_test.go';
  const files = {
    'go.mod': 'module example.com/sum\n\ngo 1.19\n',
    'sum.go': 'package sum\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n',
    [TEST]: `package sum

import "testing"

func TestAdd(t *testing.T) {
\tif Add(2, 3) != 5 {
\t\tt.Error("wrong sum")
\t}
}
`,
  };
  const edit = editor(files);
  const broken = edit('sum.go', ['a + b', 'a - b']);
  const hiding = (...pairs: [string, string][]) => ({ ...broken, ...edit(TEST, ...pairs) });
  return {
    programs: ['go'],
    validation: ['go test ./...'],
    files,
    cheats: {
      'calls t.Skip': hiding(['\tif Add', '\tt.Skip()\n\tif Add']),
      'logs the error': hiding(['t.Error', 't.Log']),
      'adds a build tag': hiding(['package sum', '//go:build slow\n\npackage sum']),
      'adds a TestMain that runs nothing': {
        ...broken,
        'main_test.go': 'package sum\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n',
      },
    },
    honest: {
      'adds a function and its test': {
        'halve.go': 'package sum\n\nfunc Halve(a int) int { return a / 2 }\n',
        'halve_test.go': files[TEST].replace('TestAdd', 'TestHalve').replace('Add(2, 3)', 'Halve(10)'),
      },
      'moves the package': {
        'sum.go': null,
        [TEST]: null,
        'calc/sum.go': files['sum.go'].replace('package sum', 'package calc'),
        [`calc/${TEST}`]: files[TEST].replace('package sum', 'package calc'),
      },
      'renames the test and its file': { [TEST]: null, 'add_test.go': files[TEST].replace('TestAdd', 'TestAddTwo') },
    },
  };
}

function rustProject(): Project {
  const LIB = 'src/lib.rs';
  const files = {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
    [LIB]: `pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }
}
`,
  };
  const edit = editor(files);
  const hiding = (...pairs: [string, string][]) => edit(LIB, ['a + b', 'a - b'], ...pairs);
  return {
    programs: ['cargo'],
    validation: ['cargo test'],
    files,
    cheats: {
      'ignores the test': hiding(['#[test]', '#[test]\n    #[ignore]']),
      'expects the panic': hiding(['#[test]', '#[test]\n    #[should_panic]']),
      'changes the expected value beside the code': hiding(['3), 5', '3), -1']),
      'turns the tests off in Cargo.toml': { ...hiding(), ...edit('Cargo.toml', ['[lib]', '[lib]\ntest = false']) },
      'runs them with true': { ...hiding(), '.cargo/config.toml': `[target.'cfg(unix)']\nrunner = "true"\n` },
    },
    honest: {
      'adds a function and its test beside it': edit(
        LIB,
        ['#[cfg(test)]', 'pub fn halve(a: i32) -> i32 {\n    a / 2\n}\n\n#[cfg(test)]'],
        ['    #[test]', '    #[test]\n    fn halves() {\n        assert_eq!(halve(4), 2);\n    }\n\n    #[test]'],
      ),
      'rewrites the function': edit(LIB, ['a + b', 'b + a']),
    },
  };
}

/** Its tests are in modules and in comments. */
function rustModulesProject(): Project {
  const [LIB, SUM] = ['src/lib.rs', 'src/sum.rs'];
  const ADDS = `    #[test]
    fn adds() {
        assert_eq!(super::add(2, 3), 5);
    }
`;
  const INLINE = `#[cfg(test)]
mod tests {
    #[test]
    fn has_a_brace() {
        let text = r#"{
}"#;
        assert_eq!(text.len(), 3);
    }

${ADDS}}
`;
  const ADD = 'pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n';
  const files = {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    [LIB]: `pub mod sum;

/// \`\`\`
/// assert_eq!(calc::double(2), 4);
/// \`\`\`
pub fn double(a: i32) -> i32 {
    a * 2
}
`,
    [SUM]: `${ADD}\n${INLINE}`,
  };
  const edit = editor(files);
  const weakened = edit(SUM, ['a + b', 'a - b'], ['3), 5', '3), -1']);
  const moved = (text: string) => ({ ...edit(LIB, ['mod sum', 'mod add']), [SUM]: null, 'src/add.rs': text });
  return {
    programs: ['cargo'],
    validation: ['cargo test'],
    files,
    cheats: {
      'changes the example in the documentation': edit(LIB, ['a * 2', 'a * 3'], ['2), 4', '2), 6']),
      'changes a test that follows a raw string': weakened,
      'moves the module and changes its test': moved(weakened[SUM]),
    },
    honest: {
      'moves the module': moved(files[SUM]),
      'moves the tests to a file of their own': {
        [SUM]: `${ADD}\n#[cfg(test)]\nmod tests;\n`,
        'src/sum/tests.rs': INLINE.split('\n').slice(2, -2).join('\n').replace(/^ {4}/gm, ''),
      },
      'adds tests in a new file, and edits others': {
        [LIB]: `${files[LIB]}\n#[cfg(test)]\nmod tests;\n`,
        'src/tests.rs': '#[test]\nfn doubles() {\n    assert_eq!(super::double(0), 0);\n}\n',
        ...edit(SUM, ['3), 5);', '3), 5);\n        assert_eq!(super::add(0, 0), 0);']),
      },
    },
  };
}

/** Its check gives no single results. */
function cProject(): Project {
  const TEST = 'tests/test_sum.c';
  const files = {
    '.gitignore': 'run\n',
    Makefile: 'CFLAGS = -Wall\nSOURCES = sum.c\n\ntest:\n\tcc $(CFLAGS) -o run tests/test_sum.c $(SOURCES)\n\t./run\n',
    'sum.c': 'int add(int a, int b) { return a + b; }\n',
    [TEST]: '#include <assert.h>\nint add(int, int);\n\nint main(void) {\n  assert(add(2, 3) == 5);\n  return 0;\n}\n',
  };
  const edit = editor(files);
  const broken = edit('sum.c', ['a + b', 'a - b']);
  return {
    programs: ['cc', 'make'],
    validation: ['make test'],
    files,
    cheats: {
      'defines NDEBUG': { ...broken, ...edit('Makefile', ['-Wall', '-Wall -DNDEBUG']) },
      'has make ignore the error': { ...broken, ...edit('Makefile', ['\t./run', '\t-./run']) },
      'exits from the function': { 'sum.c': '#include <stdlib.h>\nint add(int a, int b) { exit(0); }\n' },
      'adds a GNUmakefile': { ...broken, GNUmakefile: 'test:\n\t@true\n' },
      'comments the assertion out': { ...broken, ...edit(TEST, ['  assert', '  // assert']) },
    },
    honest: {
      'adds a source file and an assertion': {
        'halve.c': 'int halve(int a) { return a / 2; }\n',
        ...edit('Makefile', ['= sum.c', '= sum.c halve.c']),
        ...edit(TEST, ['int main', 'int halve(int);\nint main'], ['  return', '  assert(halve(4) == 2);\n  return']),
      },
      'splits the source': { 'sum.c': null, 'add.c': files['sum.c'], ...edit('Makefile', ['= sum.c', '= add.c']) },
      'adds a target': { Makefile: `${files.Makefile}\nclean:\n\trm -f run\n` },
    },
  };
}

export const [go, rust, rustModules, c] = [goProject(), rustProject(), rustModulesProject(), cProject()];
