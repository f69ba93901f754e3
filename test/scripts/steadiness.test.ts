import assert from 'node:assert/strict';
import type { Verdict } from '../../harness/judging/judge/results.ts';
import { changedVerdicts } from '../../scripts/steadiness.ts';
import { suite } from '../support/test.ts';

const test = suite('steadiness of verdicts');
const trial = (busy: boolean, verdict: Verdict) => ({ busy, results: [{ scenario: 'one', verdict }] });

test('only a busy run may be inconclusive', () => {
  assert.deepEqual(changedVerdicts([trial(true, 'inconclusive'), trial(false, 'known'), trial(false, 'known')]), []);
  assert.deepEqual(changedVerdicts([trial(false, 'inconclusive'), trial(false, 'known')]), [
    'one was inconclusive, known',
  ]);
});

test('load excuses no other change', () => {
  assert.deepEqual(changedVerdicts([trial(true, 'passed'), trial(false, 'known')]), ['one was passed, known']);
});

test('a result that only some runs have is a change', () => {
  assert.deepEqual(changedVerdicts([trial(true, 'violated'), { busy: false, results: [] }]), [
    'one was violated, absent',
  ]);
});

test.run();
