import assert from 'node:assert/strict';
import { knownIssueSchema } from '../../../harness/judging/judge/known-issue.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/known-issue');

const ISSUE = { mechanism: 'm', upstream: 'https://example.com/1', invariants: ['volume-moves'], affects: [{}] };

const accepts = (change) => knownIssueSchema.safeParse({ ...ISSUE, ...change }).success;

test('a range is of plain releases', () => {
  for (const from of ['1.34', 'v1.21.14']) assert.ok(accepts({ affects: [{ from }] }), from);
  for (const from of ['1', '11.2', '1.x', '1.34.x', '1.34.3-rc.1']) assert.ok(!accepts({ affects: [{ from }] }), from);
});

test('an issue has at least one invariant and one range, and may name its component and proofs', () => {
  assert.deepEqual([{ invariants: [] }, { affects: [] }].map(accepts), [false, false]);
  assert.ok(accepts({ invariants: ['volume-moves', 'daemons-stay-up'], affects: [{}, {}], component: 'kubelet' }));
  assert.ok(accepts({ proofs: [{ scenario: 's', red: '1.21' }] }));
});

test.run();
