import assert from 'node:assert/strict';
import { Concurrency } from '../../../../harness/live/modes/soak/concurrency.ts';
import { controlPlaneWatcher } from '../../../../harness/live/modes/soak/control-plane.ts';
import { bytesIn, forecast, reserveRoom, whyOutOfRoom } from '../../../../harness/live/modes/soak/disk.ts';
import { turns } from '../../../../harness/live/modes/soak/running-soak.ts';
import { suite } from '../../../support/test.ts';

const test = suite("a soak's limits");
const [MIB, GIB, HOUR] = [2 ** 20, 2 ** 30, 3_600_000];

function after(concurrency: Concurrency, loadOf: (namespaces: number) => number, isDisturbed = false): number {
  for (let second = 0; second < 1200; second++) concurrency.tick(loadOf(concurrency.target), isDisturbed);
  return concurrency.target;
}

test('concurrency settles where the machine is busy, and gives way to other load', () => {
  const concurrency = new Concurrency(2);
  assert.equal(
    after(concurrency, (namespaces) => namespaces / 4),
    8,
  );
  assert.ok(after(concurrency, (namespaces) => 3.4 + namespaces / 4) <= 2);
  assert.equal(
    after(concurrency, () => 50),
    1,
  );
  assert.equal(
    after(concurrency, () => 0),
    16,
  );
});

test('concurrency stays put when it is fixed, or when a fault is what idles the machine', () => {
  for (const load of [0, 50])
    assert.equal(
      after(new Concurrency(2, 5), () => load),
      5,
    );
  assert.equal(
    after(new Concurrency(2), () => 0, true),
    3,
  );
});

test('it stops at --max-disk, and before the disk is full', () => {
  assert.equal(whyOutOfRoom({ used: MIB, free: GIB, maxDisk: GIB }), undefined);
  assert.match(whyOutOfRoom({ used: GIB, free: GIB, maxDisk: GIB })!, /--max-disk \(1G\)/);
  assert.match(whyOutOfRoom({ used: MIB, free: MIB, maxDisk: GIB })!, /disk is full/);
});

test('it warns in the first hour of a limit that it would reach on the fifth day', () => {
  const warning = (free: number, maxDisk: number) =>
    forecast({ used: 10 * MIB, free, maxDisk }, 10 * MIB, HOUR, 168 * HOUR);
  assert.match(warning(50 * GIB, GIB)!, /reach --max-disk \(1G\) in 4d 5h.*about 1\.6G/);
  assert.match(warning(GIB, 20 * GIB)!, /fill the disk/);
  assert.equal(warning(50 * GIB, 2 * GIB), undefined);
});

test('it holds room for the reports until they are due', async ({ folder }) => {
  const out = await folder();
  const free = await reserveRoom(out, 20 * MIB);
  assert.equal(await bytesIn(out), MIB);
  await free();
  assert.equal(await bytesIn(out), 0);
});

test('disturbances take turns, even after one has failed', async () => {
  const steps: string[] = [];
  const inTurn = turns(async () => steps.push('ready'));
  const first = inTurn(async () => {
    await new Promise(setImmediate);
    steps.push('first');
    throw new Error('it did not land');
  });
  await Promise.all([assert.rejects(first), inTurn(async () => steps.push('second'))]);
  assert.deepEqual(steps, ['ready', 'first', 'ready', 'second']);
});

test('it waits a quarter of an hour for each loss of the API server', () => {
  const reasons: string[] = [];
  const take = controlPlaneWatcher(
    () => {},
    ({ message }) => reasons.push(message),
  );
  const gap = (t: number, open: boolean, source = 'api') =>
    take({ t, kind: 'gap', source, open, since: t, reason: 'refused' });
  const hasGivenUpBy = (t: number) => (take({ t, kind: 'tick', load: 0 }), reasons.length > 0);
  gap(0, true);
  gap(HOUR / 5, false);
  gap(HOUR / 5, true, 'worker');
  assert.ok(!hasGivenUpBy(HOUR));
  gap(HOUR, true);
  assert.deepEqual([hasGivenUpBy(1.25 * HOUR - 1), hasGivenUpBy(1.25 * HOUR)], [false, true]);
  assert.match(reasons[0]!, /the API server has been away for 15/);
});

test.run();
