import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { gridsOf } from '../../../harness/judging/grid/grid.ts';
import type { Result } from '../../../harness/judging/judge/results.ts';
import { draftsFor } from '../../../harness/judging/report/drafts.ts';
import { anchorsOf } from '../../../harness/judging/report/html/anchors.ts';
import { fitted } from '../../../harness/judging/report/html/fit.ts';
import { markup } from '../../../harness/judging/report/markup.ts';
import { outcomeOf } from '../../../harness/judging/report/outcome.ts';
import { suite } from '../../support/test.ts';
import { doubleMount, result, violation } from './samples.ts';

const test = suite('what the page says first, and has room for');

function said(results: Result[], exit?: { code: number; reasons: string[] }) {
  const { code, headline, reasons } = outcomeOf(results, gridsOf(results), { strict: false, exit });
  return `${code} ${headline}: ${reasons.join(' ')}`;
}

test('the outcome follows the exit code, whatever decided that', () => {
  assert.match(said([result()]), /^0 Passed: /);
  assert.match(said([result({ verdict: 'skipped' })]), /^3 Inconclusive: Nothing ran/);
  const watch = result({ scenario: 'watch', verdict: 'inconclusive', undecided: ['the command failed: code 7'] });
  assert.match(said([watch]), /^1 Failed: The watched command failed/);
  assert.equal(said([result()], { code: 1, reasons: ['a proof fails'] }), '1 Failed: a proof fails');
  assert.equal(said([result()], { code: 130, reasons: ['SIGINT'] }), '130 Interrupted: SIGINT');
});

test('a sweep has passed only once every cell has a verdict', () => {
  const first = 'sweep/filesystem/before-node-unstage-volume/kill-kubelet/other-node';
  const undisturbed = result({ scenario: 'sweep/filesystem/undisturbed', cells: [first] });
  const cells = gridsOf([undisturbed])[0]!.rows[0]!.squares.flatMap(({ id, state }) =>
    state === 'not-run' ? result({ scenario: id }) : [],
  );
  assert.match(said([undisturbed, ...cells]), /^0 Passed: .*\(100%\)\. Its grid has 1 of the \d+ workloads/);
  const skipped = cells.with(0, { ...cells[0]!, verdict: 'skipped' });
  assert.match(said([undisturbed, ...skipped]), /^0 Partly swept: .*with 1 inconclusive or skipped/);
});

test('a deep sweep is a sample, and never a pass', () => {
  const plan = (action: string) =>
    `sweep/filesystem/after-node-stage-volume/${action}/after-node-stage-volume/delete/other-node`;
  const plans = [
    result({ scenario: plan('lasting-error') }),
    result({ scenario: plan('partition'), verdict: 'skipped' }),
  ];
  const { headline, reasons } = outcomeOf(plans, [{ kubernetes: 'v1.34.3', rows: [], findings: [] }], {
    strict: false,
  });
  assert.match(
    `${headline}: ${reasons.join(' ')}`,
    /^Nothing new in a sample.* tried 2 plans, of which 1 reached a verdict/,
  );
});

test("a draft of a driver's bug says where to file it", () => {
  const scenario = 'sweep/filesystem/before-node-unstage-volume/kill-kubelet/other-node';
  const draftOf = (side: 'driver' | 'kubernetes') => {
    const violations = [violation({ class: 'violated', blame: { side, driver: 'ours' } })];
    return draftsFor(
      gridsOf([result({ cells: [] }), ...[1, 2].map((attempt) => result({ scenario, attempt, violations }))]),
    )[0]!.text;
  };
  assert.match(draftOf('driver'), /File this with the driver/);
  assert.doesNotMatch(draftOf('kubernetes'), /File this with the driver/);
});

test('every result has a link of its own', () => {
  const results = [{}, { attempt: 2 }, {}, { scenario: 'watch/a b' }, { scenario: 'watch/a~20~b' }].map((fields) =>
    result(fields),
  );
  const ids = [...anchorsOf(results).values()];
  assert.equal(new Set(ids).size, results.length);
  assert.deepEqual(ids.map(encodeURI), ids);
});

test('a pass gives up its room before a finding does', () => {
  const sizes = { whole: 2_900_000, bars: 2_000_000, none: 10 };
  const results = [doubleMount, result()];
  const asked: string[] = [];
  fitted(results, ({ verdict }, detail) => {
    asked.push(`${verdict} ${detail}`);
    return markup`${randomBytes(sizes[detail]).toString('base64')}`;
  });
  assert.deepEqual(
    asked.filter((each) => !each.endsWith('whole')),
    ['passed bars', 'passed none'],
  );
});

test.run();
