import assert from 'node:assert/strict';
import { claimsOf } from '../../../../harness/live/modes/track-record/claims.ts';
import { exitCodeOfTrackRecord, outcomeOf } from '../../../../harness/live/modes/track-record/outcome.ts';
import { trackRecordTable } from '../../../../harness/live/modes/track-record/table.ts';
import { suite } from '../../../support/test.ts';

const test = suite('track record');
const issue = {
  mechanism: 'the-bug',
  upstream: 'https://example.test/issues/7',
  proofs: [{ scenario: 'a/b', red: '1.30.3', green: '1.31.4' }],
};
const [red, green] = claimsOf([issue]);
const result = ({ release }, verdict, mechanisms = [], seen = true) => ({
  scenario: 'a/b',
  kubernetes: `v${release}`,
  verdict,
  reason: 'why',
  witnesses: [{ what: 'it', seen }],
  violations: mechanisms.map((mechanism) => ({ mechanism })),
});
const judged = (claim, ...results) => {
  const outcome = outcomeOf(claim, results);
  return [outcome.status, outcome.hits, exitCodeOfTrackRecord([outcome], results)];
};

test('red holds only if every attempt shows that very mechanism', () => {
  assert.deepEqual(judged(red, result(red, 'known', ['the-bug']), result(red, 'known', ['other', 'the-bug'])), [
    'holds',
    2,
    0,
  ]);
  assert.deepEqual(judged(red, result(red, 'known', ['the-bug']), result(red, 'passed')), ['fails', 1, 1]);
  assert.deepEqual(judged(red, result(red, 'known', ['other'])), ['fails', 0, 1]);
  assert.deepEqual(judged(red, result(red, 'violated', ['the-bug', undefined])), ['fails', 0, 1]);
});

test('green may show another known bug, but not this one, a violation or a doubt', () => {
  assert.deepEqual(judged(green, result(green, 'passed'), result(green, 'known', ['other'])), ['holds', 2, 0]);
  assert.deepEqual(judged(green, result(green, 'known', ['the-bug'])), ['fails', 0, 1]);
  assert.deepEqual(judged(green, result(green, 'violated', [undefined])), ['fails', 0, 1]);
  assert.deepEqual(judged(green, result(green, 'inconclusive')), ['undecided', 0, 3]);
  assert.deepEqual(judged(green, result(green, 'passed', [], false)), ['undecided', 0, 3]);
});

test("another release's result proves nothing, and nothing but skips is no success", () => {
  assert.deepEqual(judged(red, result(green, 'known', ['the-bug'])), ['skipped', 0, 3]);
  assert.deepEqual(judged(red, result(red, 'skipped')), ['skipped', 0, 3]);
});

test('the table has one row for a proof, with its hit rates', () => {
  const results = [result(red, 'known', ['the-bug']), result(red, 'passed'), result(green, 'passed')];
  const rows = trackRecordTable([red, green].map((claim) => outcomeOf(claim, results))).split('\n');
  assert.deepEqual(rows.slice(2), [
    '| `a/b` | `the-bug` | [#7](https://example.test/issues/7) | 1.30.3: 1 of 2 (fails) | 1.31.4: 1 of 1 |',
  ]);
});

test.run();
