import assert from 'node:assert/strict';
import { settle } from '../../../harness/live/session/settle.ts';
import { suite } from '../../support/test.ts';
import { mockCluster } from '../scenario/mock-cluster.ts';

const test = suite('waiting for open deadlines');

/** Five deadlines stay open, and are not suspended, until that time. */
async function settleBy(defer: (cleanUp: () => unknown) => void, metAt: number) {
  const { observed, signal } = mockCluster(defer);
  const { judge, world } = observed.recorder;
  const open = ['a', 'b', 'c', 'd', 'e'].map((name) => ({
    invariant: 'pod-leaves-terminating' as const,
    subject: {},
    reason: `pod ${name} was still there`,
    suspended: false,
    contradiction: false,
  }));
  judge.open = () => (world.now < metAt ? open : []);
  const notes: string[] = [];
  const statuses: string[] = [];
  await settle(observed, signal, { note: (line) => notes.push(line), status: (line) => statuses.push(line) });
  return { notes, statuses, endedAt: world.now };
}

test('a long wait says once what is awaited, for how long at most, and how to stop', async ({ defer }) => {
  const { notes, statuses, endedAt } = await settleBy(defer, Infinity);
  assert.equal(notes.length, 1);
  assert.match(
    notes[0]!,
    /^Waiting for 5 open deadlines, for at most 585 s more:\n {2}pod-leaves-terminating: pod a was/,
  );
  assert.match(notes[0]!, /pod c was still there\n {2}and 2 more\n[^]*Ctrl-C once to stop with the results so far/);
  assert.ok(statuses.includes('Waiting for 5 open deadlines, for at most 30 s more'));
  assert.ok(endedAt >= 600_000);
});

test('a short wait leaves nothing on the screen', async ({ defer }) => {
  const { notes, statuses } = await settleBy(defer, 10_000);
  assert.deepEqual([notes, statuses.at(-1)], [[], '']);
});

test.run();
