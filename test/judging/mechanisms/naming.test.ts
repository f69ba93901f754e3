import assert from 'node:assert/strict';
import { MECHANISMS } from '../../../harness/judging/mechanisms/all.ts';
import { BUGS } from '../../support/history-bugs.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/naming');

test('every mechanism has a history here', () => {
  assert.deepEqual(MECHANISMS.map(({ id }) => id).sort(), Object.keys(BUGS).sort());
});

for (const [mechanism, { invariant, act }] of Object.entries(BUGS)) {
  test(`${mechanism} is named, and is known only on the releases and for the invariants listed`, () => {
    const h = new History();
    act(h);
    const upstream = 'https://example.com/1';
    const classOf = (issue: { from: string; invariants?: [typeof invariant] }) => {
      const { from, invariants = [invariant] } = issue;
      const { violations } = judged(h, [{ mechanism, upstream, invariants, affects: [{ from }] }]).main;
      assert.deepEqual([...new Set(violations.map((each) => each.mechanism))], [mechanism]);
      return violations.find((each) => each.invariant === invariant)?.class;
    };
    assert.equal(classOf({ from: '1.34' }), 'known');
    assert.equal(classOf({ from: '1.35' }), 'violated');
    assert.equal(classOf({ from: '1.34', invariants: ['daemons-stay-up'] }), 'violated');
  });
}

const NAMELESS: Record<string, (h: History) => unknown> = {
  'a double mount behind the back of Kubernetes': (h) => {
    const volume = h.volume();
    h.running({ volume });
    volume.mounted(h.worker2);
  },
  'a release of a mount that was made after the restart': (h) => {
    const volume = h.volume();
    h.worker.restart('kubelet');
    volume.arrive(h.wait(1).worker);
    volume.inUse(h.wait(1).worker, false);
  },
  'a release that came before the restart': (h) => {
    const volume = h.volume();
    volume.arrive(h.worker);
    volume.inUse(h.wait(1).worker, false);
    h.wait(1).worker.restart('kubelet');
  },
  'a detach of a volume in use, well before six minutes': (h) => {
    const volume = h.volume();
    h.running({ volume }).delete().finish();
    volume.attached(h.wait(60).worker, false);
    volume.mounted(h.worker2);
  },
  'a plain overrun': (h) => h.running().delete().signal(),
  'a pod that stays for no visible reason': (h) => h.running().delete().stop().showFinished(),
};

for (const [what, act] of Object.entries(NAMELESS)) {
  test(`${what} has no mechanism`, () => {
    const h = new History();
    act(h);
    const { violations } = judged(h.wait(61)).main;
    assert.deepEqual([...new Set(violations.map((each) => `${each.class} ${each.mechanism}`))], ['violated undefined']);
  });
}

test.run();
