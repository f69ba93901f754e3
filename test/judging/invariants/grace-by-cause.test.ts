import {
  ENCRYPTED_HOOK,
  failHttpHook,
  IN_THE_CLEAR,
  configure,
  container,
  declare,
  evict,
  failProbe,
  hardEvicted,
  killed,
  probe,
  running,
  shutDownWithVolume,
  staticPod,
} from '../../support/history-endings.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('grace by cause');
const ID = 'grace-period-honoured';

const soft = (evictionMaxPodGracePeriod, grace) => (h) => {
  configure(h, { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod });
  return evict(running(h, { grace }));
};
const probed = (grace) => (h) =>
  failProbe(running(h, { containers: [container({ probes: { liveness: probe({ grace }) } })] }));
const shutDown = (priority, grace) => (h) => {
  const shutdownGracePeriods = [
    { priority: 0, seconds: 20 },
    { priority: 100, seconds: 10 },
  ];
  configure(h, { shutdownGracePeriods });
  const pod = running(h, { priority, grace });
  h.worker.log('"Shutdown manager killing pod with gracePeriod" pod="ns/app" gracePeriod=1');
  return pod;
};
const removed = (h, pod = staticPod(h)) => (declare(h, 'first', true), pod);

/** With the seconds that each gives. */
const CAUSES = {
  'a soft eviction, by its maximum': [soft(10, 30), 10],
  "a soft eviction, by the pod's own": [soft(60, 30), 30],
  'a soft eviction with a negative maximum': [soft(-1, 30), 30],
  "a probe, by the pod's": [probed(undefined), 30],
  'a probe, by its own': [probed(10), 10],
  'a shutdown, of a low priority': [shutDown(-5, 30), 20],
  'a shutdown, of a high priority': [shutDown(100, 30), 10],
  "a shutdown, by the pod's own": [shutDown(0, 8), 8],
  'a removed manifest': [removed, 30],
};

for (const [cause, [end, grace]] of Object.entries(CAUSES)) {
  test(`${cause} gives ${Number(grace)} s`, () => {
    assertClause(ID, 'killed-early', { holds: [grace - 2], breaks: [grace - 3] }, (h, timeout) => {
      const pod = end(h).signal({ timeout });
      h.wait(timeout);
      killed(pod);
      h.wait(3);
    });
    assertClause(ID, 'overran', { holds: [grace + 2], breaks: [grace + 3] }, (h, seconds) => {
      end(h).signal({ timeout: 300 });
      h.wait(seconds);
    });
  });
}

test('a kubelet that has restarted is not excused for asking for too long a stop', () => {
  assertClause(ID, 'overran', { holds: [5], breaks: [6] }, (h, seconds) => {
    const pod = running(h, { grace: 3 });
    h.worker.restart('kubelet');
    configure(h.wait(1), { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: 8 });
    evict(pod).signal({ timeout: 8 });
    h.wait(seconds);
  });
});

test('of two stops at once, the shorter ends the grace', () => {
  assertClause(ID, 'killed-early', { holds: [8], breaks: [40] }, (h, timeout) => {
    const pod = soft(8, 40)(h).signal({ timeout }).signal({ timeout: 40 });
    h.wait(8);
    killed(pod);
    h.wait(3);
  });
});

test("a probe's stop waits for a sibling's", () => {
  const containers = ['other', 'main'].map((name) => container({ name, probes: { liveness: probe() } }));
  assertClause(ID, 'unsignalled', { holds: [true], breaks: [false] }, (h, isBusy) => {
    const pod = failProbe(running(h, { containers }));
    if (isBusy) pod.signal({}, 'other');
    h.wait(25);
  });
});

test('a manifest that is removed a second time gives its grace again', () => {
  assertClause(ID, 'overran', { holds: [30], breaks: [63] }, (h, seconds) => {
    const pod = removed(h).stop();
    declare(h.wait(5), 'first');
    pod.start();
    declare(h.wait(100), 'first', true);
    h.wait(seconds);
  });
});

test('a starved host does not explain a stop that allows too much', () => {
  assertClause(ID, 'overran', { holds: [2], breaks: [30] }, (h, timeout) => {
    hardEvicted(h).signal({ timeout });
    h.starve(20);
  });
});

test('a hard eviction gives none', () => {
  assertClause(ID, 'overran', { holds: [4], breaks: [5] }, (h, seconds) => {
    hardEvicted(h).signal();
    h.wait(seconds);
  });
});

test('an eviction may cut the grace of a deletion short', () => {
  assertClause(ID, 'killed-early', { holds: [true], breaks: [false] }, (h, isEvicted) => {
    configure(h, { evictionHard: ['memory.available'] });
    const pod = running(h).delete().signal();
    h.wait(5);
    killed(isEvicted ? evict(pod) : pod);
    h.wait(3);
  });
});

test('a stop is owed for an eviction, until the kubelet that decided on it restarts', () => {
  assertClause(ID, 'unsignalled', { holds: [true], breaks: [false] }, (h, restarts) => {
    hardEvicted(h);
    if (restarts) h.worker.restart('kubelet');
    h.wait(60);
  });
});

test('a stop is owed once an active deadline has passed', () => {
  assertClause(ID, 'unsignalled', { holds: [30], breaks: [31] }, (h, seconds) => {
    h.pod({ containers: [container()], activeDeadlineSeconds: 20 })
      .update({ started: true })
      .run();
    h.wait(seconds);
  });
});

test('a stop is owed for a manifest that stays changed', () => {
  assertClause(ID, 'unsignalled', { holds: ['first'], breaks: ['third'] }, (h, last) => {
    staticPod(h);
    declare(h, 'second');
    declare(h, last);
    h.wait(31);
  });
});

test("a sidecar's stop is owed once the main container has ended for good", () => {
  const containers = [container({ name: 'proxy', role: 'sidecar' }), container()];
  assertClause(ID, 'unsignalled', { holds: [1], breaks: [0] }, (h, exitCode) => {
    running(h, { containers, restartPolicy: 'OnFailure' }).exit().show({ state: 'terminated', exitCode });
    h.wait(11);
  });
});

test('a sidecar waits for its turn in an eviction too', () => {
  const containers = [container({ name: 'proxy', role: 'sidecar' }), container()];
  assertClause(ID, 'out-of-turn', { holds: [true], breaks: [false] }, (h, waits) => {
    configure(h, { evictionSoft: ['memory.available'], evictionMaxPodGracePeriod: 30 });
    const pod = evict(running(h, { containers })).signal();
    (waits ? pod.exit() : pod).signal({}, 'proxy');
    h.wait(3);
  });
});

test('sidecars stop last first when the main container has finished', () => {
  const containers = ['first', 'second'].map((name) => container({ name, role: 'sidecar' })).concat(container());
  assertClause(ID, 'out-of-turn', { holds: ['second'], breaks: ['first'] }, (h, name) => {
    running(h, { containers, restartPolicy: 'Never' })
      .exit()
      .signal({}, name)
      .show({ state: 'terminated', exitCode: 0 });
    h.wait(3);
  });
});

test('a shutdown turns to a higher priority when the lower has ended, or its period has', () => {
  const cases = { holds: [{ exits: true }, { seconds: 18 }], breaks: [{}, { seconds: 17 }] };
  assertClause(ID, 'out-of-turn', cases, (h, { exits, seconds = 0 }) => {
    running(h, { name: 'high', priority: 100 });
    const low = shutDown(0, 30)(h).signal({ timeout: 20 });
    if (exits) low.exit();
    h.wait(seconds).worker.log('"Shutdown manager killing pod with gracePeriod" pod="ns/high"');
    h.wait(3);
  });
});

test('a shutdown with time to spare gives up its volumes', () => {
  const cases = { holds: [{ releases: true }, { seconds: 18 }], breaks: [{ seconds: 17 }] };
  assertClause('volume-moves', 'left-in-use', cases, shutDownWithVolume);
});

const hooked = (h, preStopAction) => running(h, { containers: [container({ preStop: true, preStopAction })] });
const hook = (pod) => pod.node.hold('ExecSync', { pod: pod.uid, container: pod.idOf('main'), heldMs: 0 });

test('an exec hook is run, and ends before the signal unless the grace has', () => {
  const cases = {
    holds: [(pod) => hook(pod)(), (pod, h) => (hook(pod), h.wait(30))],
    breaks: [() => {}, (pod, h) => (hook(pod), h.wait(10))],
  };
  assertClause(ID, 'hook-cut', cases, (h, act) => {
    const pod = hooked(h, 'exec').delete();
    act(pod, h);
    pod.signal();
    h.wait(3);
  });
});

test('a sleep hook is slept out, and the signal then follows', () => {
  assertClause(ID, 'hook-cut', { holds: [8], breaks: [7] }, (h, seconds) => {
    const pod = hooked(h, 10).delete();
    h.wait(seconds);
    pod.signal();
    h.wait(3);
  });
  assertClause(ID, 'unsignalled', { holds: [20], breaks: [21] }, (h, seconds) => {
    hooked(h, 10).delete();
    h.wait(seconds);
  });
});

test('the signal follows an exec hook, and is not owed while that runs', () => {
  assertClause(ID, 'unsignalled', { holds: [false], breaks: [true] }, (h, ends) => {
    const end = hook(hooked(h, 'exec').delete());
    if (ends) end();
    h.wait(11);
  });
});

test('an HTTP hook is sent, though its server may fail it and its author misname its port', () => {
  const holds = ['Get \\"http://10.244.0.2:80/drain\\": EOF', "couldn't find port: {1 0 web}"];
  assertClause(
    'grace-period-honoured',
    'hook-unsent',
    { holds, breaks: ['failed to find networking container'] },
    failHttpHook,
  );
});

test('a preStop hook that asks for HTTPS is not sent in the clear', () => {
  const cases = {
    holds: [[IN_THE_CLEAR], [IN_THE_CLEAR.replace('http:', 'https:'), ENCRYPTED_HOOK]],
    breaks: [[IN_THE_CLEAR, ENCRYPTED_HOOK]],
  };
  assertClause('grace-period-honoured', 'hook-unencrypted', cases, (h, [error, options]) =>
    failHttpHook(h, error, options),
  );
});

test.run();
