import assert from 'node:assert/strict';
import type { KnownIssue } from '../../../harness/judging/judge/known-issue.ts';
import { BUGS } from '../../support/history-bugs.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/known-issues');

const ISSUE: KnownIssue = {
  mechanism: 'stopped-pod-not-found',
  upstream: 'https://example.com/1',
  invariants: ['clean-delete-is-quiet'],
  affects: [{ before: '1.20.3' }, { from: '1.21', before: '1.22' }],
};

function resultOn(kubernetes: string, issue: Partial<KnownIssue> = {}, kubelet = kubernetes) {
  const h = new History({ kubernetes });
  h.worker.update({ kubelet });
  BUGS['stopped-pod-not-found'].act(h);
  return judged(h, [{ ...ISSUE, ...issue }]).main;
}

test('a range includes its start and stops short of its end', () => {
  const expected = {
    'v1.17.5': 'known',
    'v1.20.2': 'known',
    'v1.20.3': 'violated',
    'v1.21.0': 'known',
    'v1.21.14': 'known',
    'v1.22.0': 'violated',
  };
  assert.deepEqual(
    Object.keys(expected).map((release) => resultOn(release).verdict),
    Object.values(expected),
  );
});

test('a known violation has its link, and a regression only its mechanism', () => {
  assert.equal(resultOn('v1.21.2').violations[0]?.upstream, ISSUE.upstream);
  const [regression] = resultOn('v1.34.3').violations;
  assert.deepEqual([regression?.mechanism, regression?.upstream], [ISSUE.mechanism, undefined]);
});

test("another mechanism's issue excuses nothing", () => {
  assert.equal(resultOn('v1.21.2', { mechanism: 'failed-reconstruction' }).verdict, 'violated');
});

test('documented behaviour is by design', () => {
  assert.equal(resultOn('v1.21.2', { byDesign: true }).verdict, 'by-design');
});

test("the kubelet's release counts, unless the issue is the control plane's", () => {
  assert.equal(resultOn('v1.22.4', {}, 'v1.21.2').verdict, 'known');
  assert.equal(resultOn('v1.22.4', { component: 'control-plane' }, 'v1.21.2').verdict, 'violated');
});

test('an untagged build is newer than every release', () => {
  assert.equal(resultOn('v0.0.0-master+abc').verdict, 'violated');
  assert.equal(resultOn('v0.0.0-master+abc', { affects: [{ from: '1.34' }] }).verdict, 'known');
});

test.run();
