import assert from 'node:assert/strict';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EnvironmentError, UsageError } from '../../../harness/errors.ts';
import { writeReports, writeResultsJson } from '../../../harness/judging/report/files.ts';
import { readResults } from '../../../harness/input/read-results.ts';
import { suite } from '../../support/test.ts';
import { doubleMount, excusedStop, hostileResult, proving, result, resultsOf } from './samples.ts';

const test = suite('report files');
const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => new Error('It succeeded'),
    (error: Error) => error,
  );

test('three files are written, and the results read back unchanged', async ({ folder }) => {
  const path = join(await folder(), 'new folder');
  const results = resultsOf(proving, doubleMount, hostileResult('violated'));
  await writeReports(path, results, { strict: false, histories: [] });
  assert.deepEqual((await readdir(path)).sort(), ['junit.xml', 'report.html', 'results.json']);
  assert.deepEqual(await readResults(path), results);
});

test('a damaged history is an error, after the verdicts have been saved', async ({ folder }) => {
  const [path, history] = [await folder(), await folder()];
  await writeFile(join(history, '000001.jsonl.gz'), 'not gzip');
  assert.ok(
    (await failureOf(writeReports(path, resultsOf(doubleMount), { strict: false, histories: [history] }))) instanceof
      UsageError,
  );
  assert.match(await readFile(join(path, 'report.html'), 'utf8'), /Timelines are missing.*000001.jsonl.gz/);
});

test('a file that cannot be written is an EnvironmentError, and leaves no draft', async ({ folder }) => {
  const path = await folder();
  await mkdir(join(path, 'results.json'));
  assert.ok((await failureOf(writeResultsJson(path, resultsOf()))) instanceof EnvironmentError);
  assert.deepEqual(await readdir(path), ['results.json']);
});

test('a byte-order mark is tolerated, and unknown fields are kept', async ({ folder }) => {
  const path = await folder();
  const results = { ...resultsOf(), shard: '1/2', results: [{ ...result(), lifecycles: 7 }] };
  await writeFile(join(path, 'results.json'), `\ufeff${JSON.stringify(results)}\r\n`);
  assert.deepEqual(await readResults(path), results);
});

const edited = (fields: object) => JSON.stringify(resultsOf({ ...result(), ...fields }));
const refused: [string, string | undefined, RegExp][] = [
  ['missing', undefined, /There is no results.json in/],
  ['empty', '', /results.json is empty/],
  ['cut', '{"format":1,', /is not JSON/],
  ['foreign', 'null', /is not kube-teardown's/],
  ['newer', '{"format":2}', /has format 2.*use a newer release/],
  ['too deep', `{"format":1,"x":${'['.repeat(1e5)}${']'.repeat(1e5)}}`, /nests deeper/],
  ['invalid', edited({ verdict: 'fine' }), /results\[0\].verdict: /],
  ['wrong in checked', edited({ checked: { 'volume-moves': '1' } }), /checked\["volume-moves"\]: /],
  ['wrong in judged', edited({ judged: { pods: -1, volumes: 0 } }), /judged.pods: /],
  ['wrong in excused', edited({ excused: [{ ...excusedStop, count: 0.5 }] }), /excused\[0\].count: /],
];

for (const [what, text, message] of refused) {
  test(`a results.json that is ${what} is refused with the cause`, async ({ folder }) => {
    const path = await folder();
    if (text !== undefined) await writeFile(join(path, 'results.json'), text);
    const error = await failureOf(readResults(path));
    assert.ok(error instanceof UsageError);
    assert.match(error.message, message);
  });
}

test.run();
