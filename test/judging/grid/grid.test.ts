import assert from 'node:assert/strict';
import { LANDED } from '../../../harness/judging/grid/cell.ts';
import { findingsIn } from '../../../harness/judging/grid/findings.ts';
import { gridsOf } from '../../../harness/judging/grid/grid.ts';
import type { Result } from '../../../harness/judging/judge/results.ts';
import { draftsFor } from '../../../harness/judging/report/drafts.ts';
import { page } from '../../../harness/judging/report/html/page.ts';
import { formatSummary } from '../../../harness/judging/report/terminal.ts';
import { notableOf } from '../../../harness/judging/report/wording.ts';
import { HOSTILE, resultsOf, violation } from '../report/samples.ts';
import { suite } from '../../support/test.ts';
import { cell, KNOWN, recorded, UNNAMED, UNSTAGE } from './samples.ts';

const test = suite('grid/grid');
const draftsOf = (results: Result[]) => draftsFor(gridsOf(results));

const MIXED = [
  recorded,
  cell('kill-kubelet', KNOWN),
  cell('kill-kubelet', { attempt: 2 }),
  cell('restart-runtime'),
  cell('restart-driver', { verdict: 'inconclusive' }),
  cell('partition', { verdict: 'inconclusive', witnesses: [] }),
];

test('tells apart what passed, did not land, was not run and was left out, and a pass does not undo a finding', () => {
  const [{ rows }] = gridsOf(MIXED);
  assert.deepEqual(
    rows.map(({ squares }) => squares.map(({ state }) => state).join()),
    ['known,passed,inconclusive,did-not-land,no-use,no-use,not-run,not-run,breaks-contract'],
  );
  assert.match(formatSummary(MIXED, { colour: false }), /before NodeUnstageVolume +K1 +\. +\? +o +- +- +_ +_ +x\n/);
  assert.match(page(resultsOf(...MIXED), gridsOf(MIXED), new Map(), []), /Sweep of v1\.34\.3.*2 not run/s);
});

test('a cell did not land if the witness of that failed', () => {
  const missed = cell('kill-kubelet', { verdict: 'inconclusive', witnesses: [{ what: LANDED, seen: false }] });
  assert.equal(gridsOf([recorded, missed])[0]?.rows[0]?.squares[0]?.state, 'did-not-land');
});

test('each release has its own grid, and cells run by name have none', () => {
  const older = [recorded, cell('partition')].map((each) => ({ ...each, kubernetes: 'v1.25.3' }));
  assert.deepEqual(
    gridsOf([...MIXED, ...older]).map(({ kubernetes, findings }) => [kubernetes, findings.length]),
    [
      ['v1.34.3', 1],
      ['v1.25.3', 0],
    ],
  );
  assert.deepEqual(gridsOf(MIXED.slice(1)), []);
});

test('a finding is repeated only when one cell has shown it twice', () => {
  const twoCells = [cell('kill-kubelet', KNOWN), cell('partition', KNOWN)];
  assert.deepEqual(
    findingsIn(twoCells).map(({ id, cells, repeated }) => [id, cells.length, repeated]),
    [['kubelet-restart-before-unstage', 2, false]],
  );
  assert.equal(findingsIn([...twoCells, cell('partition', { ...KNOWN, attempt: 2 })])[0].repeated, true);
});

test('one cell is shown for a finding, and a known one hides no new one in the same cell', () => {
  const both = { verdict: 'violated', violations: [...KNOWN.violations, ...UNNAMED.violations] };
  const results = [recorded, cell('kill-kubelet', KNOWN), cell('restart-driver', KNOWN), cell('partition', both)];
  assert.deepEqual(
    findingsIn(results).map(({ id }) => id),
    ['rwo-single-mount-at-NodeUnstageVolume', 'kubelet-restart-before-unstage'],
  );
  assert.deepEqual(notableOf(results, gridsOf(results)), [results[1], results[3]]);
});

test('a draft is written for what was repeated and is not listed', () => {
  const twice = (fields) => [recorded, cell('partition', fields), cell('partition', { ...fields, attempt: 2 })];
  assert.deepEqual(draftsOf(twice(KNOWN)), []);
  assert.deepEqual(draftsOf(twice(UNNAMED).slice(0, 2)), []);
  const [{ name, text }] = draftsOf(twice(UNNAMED));
  assert.equal(name, 'v1.34.3-rwo-single-mount-at-NodeUnstageVolume.md');
  for (const part of [
    'v1.34.3, with containerd',
    'mounted on at most one node',
    '3. Hold the first NodeUnstageVolume call, before it takes effect.',
    'cut the node off',
    '+18.4s  worker2   mounted the volume for pod writer-2',
    `kube-teardown run ${UNSTAGE}/partition/other-node --k8s 1.34.3`,
  ])
    assert.ok(text.includes(part), part);
});

test("a draft's name stays in its folder, whatever a results file says", () => {
  const hostile = { verdict: 'violated', violations: [violation({ class: 'violated', mechanism: `/../${HOSTILE}` })] };
  const [{ name }] = draftsOf([recorded, cell('partition', hostile), cell('partition', { ...hostile, attempt: 2 })]);
  assert.match(name, /^v[\w.-]+\.md$/);
});

test.run();
