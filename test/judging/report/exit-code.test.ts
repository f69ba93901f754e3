import assert from 'node:assert/strict';
import type { Verdict } from '../../../harness/judging/judge/results.ts';
import { exitCodeOf } from '../../../harness/judging/report/exit-code.ts';
import { junitXml } from '../../../harness/judging/report/junit.ts';
import { suite } from '../../support/test.ts';
import { result, resultsOf } from './samples.ts';

const test = suite('exit code');

const table: [Verdict[], number, number][] = [
  [[], 3, 3],
  [['skipped'], 3, 3],
  [['passed', 'skipped'], 0, 0],
  [['known'], 0, 1],
  [['by-design', 'passed'], 0, 1],
  [['inconclusive', 'passed'], 3, 3],
  [['inconclusive', 'known'], 3, 1],
  [['inconclusive', 'violated'], 1, 1],
];

for (const [verdicts, lenient, strictly] of table) {
  test(`[${verdicts.join(', ')}] gives ${lenient}, or ${strictly} if strict, and JUnit agrees`, () => {
    const results = [result({ scenario: 'cluster' }), ...verdicts.map((verdict) => result({ verdict }))];
    for (const [strict, code] of [
      [false, lenient],
      [true, strictly],
    ] as const) {
      assert.equal(exitCodeOf(results, { strict }), code);
      const xml = junitXml(resultsOf(...results), { strict });
      assert.equal(xml.includes('<failure') ? 1 : xml.includes('<error') ? 3 : 0, code);
    }
  });
}

test('a violation outside every scenario fails the run', () => {
  assert.equal(exitCodeOf([result(), result({ scenario: 'cluster', verdict: 'violated' })], { strict: false }), 1);
});

test.run();
