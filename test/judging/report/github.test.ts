import assert from 'node:assert/strict';
import { annotations, jobSummary } from '../../../harness/judging/report/github.ts';
import { suite } from '../../support/test.ts';
import { doubleMount, hostileResult, proving, result, resultsOf, violation } from './samples.ts';

const test = suite('GitHub report');

test('the summary has the counts, the table and the findings', () => {
  const text = jobSummary(resultsOf(result(), doubleMount));
  assert.ok(text.includes('## kube-teardown: 1 known, 1 passed\n'), text);
  assert.ok(text.includes('| volumes/busy-mount | passed |\n'), text);
  assert.ok(text.includes('```text\nKNOWN  volumes/busy-mount-kubelet-restart'), text);
});

test('the summary says what was judged and excused', () => {
  const text = jobSummary(resultsOf(proving));
  assert.ok(text.includes('passed\n\njudged 1 pod and 1 volume; 1 deadline excused; 1 clause unchecked\n'), text);
  assert.ok(text.includes('### Excused\n\n- pod-leaves-terminating\\: pod/ns/a, 1 s late'), text);
});

test('text from the cluster cannot leave its fence or its cell', () => {
  const [before, inside, after, ...rest] = jobSummary(resultsOf(hostileResult('violated'))).split(/^````(?:text)?$/m);
  assert.ok(inside!.includes('```'), inside!);
  assert.deepEqual(rest, []);
  assert.doesNotMatch((before! + after!).replace(/\\./g, ''), /[<`[]/);
  for (const row of before!.match(/^\|.*/gm)!) assert.equal(row.replace(/\\./g, '').split('|').length, 4);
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
  assert.deepEqual(levels(false), ['error', 'warning']);
  assert.deepEqual(levels(true), ['error', 'error']);
  assert.ok(annotations(results, { strict: false })[0]!.includes('%250A'));
  assert.match(annotations(resultsOf(), { strict: false })[0]!, /^::error .*Nothing ran/);
});

test.run();
