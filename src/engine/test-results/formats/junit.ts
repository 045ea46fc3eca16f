import type { SaxesTagPlain } from 'saxes';
import { isEmptyNodeFile, malformed, SEPARATOR, tooLarge } from '../report.js';
import type { AddTest, TestResult } from '../types.js';

/** The parser holds a whole attribute, comment or CDATA section. */
const MAX_ELEMENT_LENGTH = 32 * 1024 * 1024;
const MAX_DEPTH = 100;
/** XML forbids these, and runners copy them from a test's coloured output all the same. */
const CONTROL_CHARACTERS = /[^\P{Cc}\t\n\r]/gu;

type Attributes = Record<string, string | undefined>;

export async function readJUnit(text: AsyncIterable<string>, add: AddTest): Promise<void> {
  const { SaxesParser } = await import('saxes');
  // XML 1.1 allows references to control characters.
  const parser = new SaxesParser({ defaultXMLVersion: '1.1', forceXMLVersion: true, xmlns: false });
  const open: SaxesTagPlain[] = [];
  let test: TestResult | null = null;
  let sinceLastTag = 0;

  parser.on('error', (error) => {
    throw malformed(error.message);
  });
  parser.on('opentag', (tag) => {
    sinceLastTag = 0;
    if (open.length === 0 && !/^testsuites?$/.test(tag.name)) throw malformed('it does not start with <testsuite>');
    if (open.length >= MAX_DEPTH) throw malformed(`it is nested more than ${MAX_DEPTH} levels deep`);
    if (tag.name === 'testcase') test = testOf(tag.attributes, open);
    else if (test && open.at(-1)?.name === 'testcase')
      test.status = statusAfter(tag, test.status, open.at(-1)?.attributes);
    open.push(tag);
  });
  parser.on('closetag', ({ name }) => {
    open.pop();
    if (name !== 'testcase' || !test) return;
    if (!isEmptyNodeFile(test)) add(test);
    test = null;
  });

  for await (const piece of text) {
    sinceLastTag += piece.length;
    if (sinceLastTag > MAX_ELEMENT_LENGTH)
      throw tooLarge(`an element of more than ${MAX_ELEMENT_LENGTH / 2 ** 20} MiB`);
    parser.write(piece.replace(CONTROL_CHARACTERS, ''));
  }
  parser.close();
}

function testOf({ name = '', classname = '', file, status = '' }: Attributes, parents: SaxesTagPlain[]): TestResult {
  const suites = parents.filter((tag) => tag.name === 'testsuite').map(({ attributes }): Attributes => attributes);
  // node:test gives every test the class "test". Without a class, only the suites tell tests apart.
  const hasClass = classname !== '' && classname !== 'test';
  const groups = hasClass ? [classname] : suites.map((suite) => suite.name ?? '');
  // JUnit 4 and 5 report a class that could not be set up under these names.
  const isSuiteError = name === '' || name === 'initializationError' || name === 'classMethod';
  return {
    name: [...groups.filter((group) => group !== name), name].filter(Boolean).join(SEPARATOR),
    file: file ?? suites.at(-1)?.file ?? null,
    status: /^(fail|error)/.test(status) ? 'failed' : /^(skip|disabled|notrun)/.test(status) ? 'skipped' : 'passed',
    get isSuiteError() {
      return isSuiteError && this.status === 'failed';
    },
  };
}

function statusAfter({ name, attributes }: SaxesTagPlain, status: TestResult['status'], test?: Attributes) {
  if (name === 'failure' || name === 'error') return 'failed';
  if (name !== 'skipped' || status === 'failed') return status;
  // CTest fails on a test that it could not start, and yet writes <skipped>.
  const couldNotStart = /^(Unable to find|Required Files Missing|Fixture dependency failed)/.test(
    attributes.message ?? '',
  );
  return test?.status === 'notrun' && couldNotStart ? 'failed' : 'skipped';
}
