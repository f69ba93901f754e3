import * as assert from 'uvu/assert';
import { annotations, jobSummary } from '../../../harness/judging/report/github.ts';
import { suite } from '../../support/test.ts';
import { doubleMount, hostileResult, result, resultsOf, violation } from './samples.ts';

const test = suite('GitHub report');

test('the summary has the counts, the table and the findings', () => {
  const text = jobSummary(resultsOf(result(), doubleMount));
  assert.match(text, '## kube-teardown: 1 known, 1 passed\n');
  assert.match(text, '| volumes/busy-mount | passed |\n');
  assert.match(text, '```text\nKNOWN  volumes/busy-mount-kubelet-restart');
});

test('text from the cluster cannot leave its fence or its cell', () => {
  const [before, inside, after, ...rest] = jobSummary(resultsOf(hostileResult('violated'))).split(/^````(?:text)?$/m);
  assert.match(inside!, '```');
  assert.equal(rest, []);
  assert.not.match((before! + after!).replace(/\\./g, ''), /[<`[]/);
  for (const row of before!.match(/^\|.*/gm)!) assert.is(row.replace(/\\./g, '').split('|').length, 4);
});

test("the summary stays under GitHub's limit and says what it left out", () => {
  const long = result({ verdict: 'known', violations: [violation({ message: 'x'.repeat(10_000) })] });
  const text = jobSummary(resultsOf(...Array.from({ length: 200 }, () => long)));
  assert.ok(Buffer.byteLength(text) < 2 ** 20);
  assert.match(text, /\d+ more are in report.html/);
});

test('annotations are one line each, worst first, and follow --strict', () => {
  const results = resultsOf(result(), doubleMount, hostileResult('violated'));
  const levels = (strict: boolean) =>
    annotations(results, { strict }).map((line) => /^::(\w+) title=[^:,\n]+::[^\r\n]+$/.exec(line)?.[1]);
  assert.equal(levels(false), ['error', 'warning']);
  assert.equal(levels(true), ['error', 'error']);
  assert.match(annotations(results, { strict: false })[0]!, '%250A');
  assert.match(annotations(resultsOf(), { strict: false })[0]!, /^::error .*Nothing ran/);
});

test.run();
