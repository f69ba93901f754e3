import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Scheduler } from '../../../harness/live/session/scheduler.ts';
import { suite } from '../../support/test.ts';

const test = suite('scheduler');
const turn = () => new Promise((resolve) => setImmediate(resolve));

function ask(scheduler, needs) {
  const request = { needs };
  scheduler.lease(needs).then(
    (lease) => (request.lease = lease),
    (error) => (request.error = error),
  );
  return request;
}

test('never lets a fault reach another lease, and serves everyone in the end', async () => {
  const needs = fc
    .tuple(fc.integer({ min: 1, max: 3 }), fc.integer({ min: -1, max: 3 }))
    .map(([workers, alone]) => ({ workers, disturbs: alone < 0 ? 'cluster' : Math.min(alone, workers) }));
  const property = fc.asyncProperty(
    fc.array(needs, { maxLength: 12 }),
    fc.infiniteStream(fc.nat()),
    async (all, picks) => {
      const scheduler = new Scheduler(['a', 'b', 'c', 'd']);
      let open = all.map((each) => ask(scheduler, each));
      while (open.length > 0) {
        scheduler.tick(0);
        scheduler.tick(0);
        await turn();
        const held = open.filter(({ lease }) => lease);
        assert.ok(held.length > 0, 'nobody is served');
        for (const {
          needs: { workers, disturbs },
          lease,
        } of held) {
          assert.equal(new Set(lease.workers).size, workers);
          if (disturbs === 'cluster') assert.equal(held.length, 1);
          else assert.deepEqual(lease.exclusive, lease.workers.slice(0, disturbs));
          const others = held.filter((other) => other.lease !== lease).flatMap((other) => other.lease.workers);
          assert.ok(!lease.exclusive.some((node) => others.includes(node)));
        }
        const done = held[picks.next().value % held.length];
        done.lease.release();
        done.lease.leave();
        open = open.filter((each) => each !== done);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('never leases a retired worker, and fails whoever can no longer be served', async () => {
  const scheduler = new Scheduler(['a', 'b']);
  const first = await scheduler.lease({ workers: 2, disturbs: 1 });
  const [big, small] = [ask(scheduler, { workers: 2, disturbs: 2 }), ask(scheduler, { workers: 1, disturbs: 1 })];
  first.release(first.exclusive);
  await turn();
  assert.ok(big.error.message.includes('only 1 are in service'), big.error.message);
  assert.deepEqual(small.lease.workers, ['b']);
});

test('holds starts back on a busy host, but not for ever', async () => {
  const scheduler = new Scheduler(['a', 'b']);
  await scheduler.lease({ workers: 1, disturbs: 0 });
  scheduler.tick(9);
  const next = ask(scheduler, { workers: 1, disturbs: 0 });
  scheduler.tick(9);
  await turn();
  assert.equal(next.lease, undefined);
  for (let ticks = 0; ticks < 15; ticks++) scheduler.tick(9);
  await turn();
  assert.ok(next.lease);
});

test('one that is alone keeps everyone out until it admits them, and keeps its workers after that', async () => {
  const scheduler = new Scheduler(['a', 'b']);
  const alone = await scheduler.lease({ workers: 1, disturbs: 'cluster' });
  const [other, alsoAlone] = [1, 'cluster'].map((disturbs) => ask(scheduler, { workers: 1, disturbs }));
  await turn();
  assert.equal(other.lease, undefined);
  alone.admitOthers();
  await turn();
  assert.deepEqual(other.lease.workers, ['b']);
  other.lease.release();
  other.lease.leave();
  scheduler.tick(0);
  await turn();
  assert.equal(alsoAlone.lease, undefined);
});

test('with one job, the next starts only when the last has left nothing', async () => {
  const scheduler = new Scheduler(['a', 'b'], 1);
  const first = await scheduler.lease({ workers: 1, disturbs: 1 });
  const next = ask(scheduler, { workers: 1, disturbs: 0 });
  first.release();
  await turn();
  assert.equal(next.lease, undefined);
  first.leave();
  await turn();
  assert.ok(next.lease);
});

test('declined leases use up no starts', async () => {
  const scheduler = new Scheduler(['a']);
  for (let count = 0; count < 5; count++) {
    const request = ask(scheduler, { workers: 1, disturbs: 1 });
    await turn();
    request.lease.decline();
  }
});

test("spares a controller's worker while another will do, and gives only workers that suit", async () => {
  const isSpared = (node) => node === 'a';
  const scheduler = new Scheduler(['a', 'b', 'c']);
  const suits = (node, place) => place > 0 || node !== 'c';
  const [first, second] = [1, 2].map(() => ask(scheduler, { workers: 2, disturbs: 1, isSpared, suits }));
  await turn();
  assert.deepEqual([first.lease.workers, second.lease], [['b', 'a'], undefined]);
  first.lease.release(['b']);
  const nowhere = ask(scheduler, { workers: 1, disturbs: 0, suits: (node) => node === 'b' });
  await turn();
  assert.deepEqual(second.lease.workers, ['a', 'c']);
  assert.match(nowhere.error.message, /too few workers with the driver/);
});

test.run();
