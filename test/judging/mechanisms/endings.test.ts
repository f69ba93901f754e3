import assert from 'node:assert/strict';
import {
  changeImage,
  configure,
  container,
  declare,
  evict,
  hardEvicted,
  ignoreProbeGrace,
  keepMirror,
  running,
  shutDownWithVolume,
  staticPod,
} from '../../support/history-endings.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/endings');

const NEAR_MISSES = {
  'an outdated mirror of a pod whose uid is its hash': (h) => keepMirror(h, { uid: 'hash' }),
  "a main container's change that is ignored": (h) => changeImage(h) && h.wait(29),
  'an eviction that is ignored by a stop which came after it'(h) {
    const pod = hardEvicted(h, { grace: 300 });
    h.wait(3);
    pod.delete().signal();
  },
  'a hard eviction with a grace that is not the spec’s': (h) => hardEvicted(h, { grace: 60 }).signal({ timeout: 50 }),
  'a soft eviction with the spec’s grace'(h) {
    configure(h, { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: 3 });
    evict(running(h, { grace: 60 })).signal();
  },
  "a probe's grace that is ignored in a pod that restarts": (h) => ignoreProbeGrace(h, 'Always'),
  'a shutdown that does not wait for the pod': (h) => shutDownWithVolume(h, { stops: false }),
  "a soft eviction with more than the kubelet's maximum"(h) {
    configure(h, { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: 20 });
    evict(running(h, { grace: 3 })).signal({ timeout: 25 });
  },
  'a start by a kubelet that restarted after the deletion'(h) {
    const pod = h.pod({ grace: 5 }).sandbox().delete();
    h.wait(10).worker.restart('kubelet');
    pod.start().stop();
  },
  'a restart, after the grace, of a container that crashed'(h) {
    const pod = running(h, { grace: 5 }).delete().exit();
    h.wait(10);
    pod.start().stop();
  },
  'a start after the pod was stopped'(h) {
    const pod = running(h, { grace: 5 }).delete().stop();
    h.wait(10);
    pod.start().stop();
  },
  'a second instance of a static pod that is not being stopped'(h) {
    staticPod(h);
    declare(h, 'second');
    staticPod(h, 'second');
  },
};

for (const [what, act] of Object.entries(NEAR_MISSES)) {
  test(`${what} has no mechanism`, () => {
    const h = new History();
    act(h);
    const { violations } = judged(h.wait(15)).main;
    assert.deepEqual([...new Set(violations.map(({ mechanism }) => mechanism))], [undefined]);
  });
}

test('a starved host is not why a status waits for a sidecar that is proved to be stuck', () => {
  const statusFindings = (isStuck) => {
    const h = new History();
    const containers = [container({ name: 'proxy', role: 'sidecar' }), container()];
    const pod = running(h, { containers, grace: 120 }).delete();
    pod.signal(isStuck ? { code: 'Unavailable', effect: true } : {}).exit();
    if (!isStuck) pod.signal({}, 'proxy');
    return judged(h.wait(26).starve(30)).main.violations.filter(({ invariant }) => invariant === 'status-tells-truth');
  };
  assert.deepEqual([statusFindings(true).length, statusFindings(false).length], [1, 0]);
});

test.run();
