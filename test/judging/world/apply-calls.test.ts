import assert from 'node:assert/strict';
import { assertClause, worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/apply-calls');

const GRACE = 'grace-period-honoured';

test('a failure is provoked only by a fault on its node that names its pod, or catches calls', () => {
  const [holds, breaks] = [
    [
      { node: 'worker', name: 'catch-calls' },
      { node: 'worker', pod: 'mine' },
    ],
    [{ node: 'worker' }, { node: 'worker2', name: 'catch-calls' }, { node: 'worker', pod: 'other' }],
  ];
  assertClause(GRACE, 'overran', { holds, breaks }, (h, fault) => {
    const pod = h.running({ uid: 'mine', grace: 5 }).delete();
    h.fault({ node: 'control-plane' });
    h.fault(fault);
    h.repeat({ seconds: 80, every: 10 }, () => pod.signal({ code: 'Unknown' }));
  });
});

test('a fault that has been healed provokes nothing', () => {
  assertClause(GRACE, 'overran', { breaks: [{ node: 'worker' }] }, (h, fault) => {
    h.fault(fault)();
    const pod = h.running({ grace: 5 }).delete();
    h.repeat({ seconds: 80, every: 10 }, () => pod.signal({ code: 'Unknown' }));
  });
});

test('a call that names only a container is of its pod, and of no other', () => {
  const [holds, breaks] = [['mine-main'], ['unknown']];
  assertClause(GRACE, 'unsignalled', { holds, breaks }, (h, container) => {
    h.running({ uid: 'mine' }).delete().node.call('StopContainer', { container, timeout: 30, code: 'Unknown' });
    h.wait(26);
  });
  assertClause(GRACE, 'unsignalled', { holds, breaks }, (h, container) => {
    h.running({ uid: 'mine' }).delete().node.call('ContainerStatus', { container, code: 'Unknown' });
    h.wait(11);
  });
});

test('only a stop of that container is its signal, even before the node has shown it', () => {
  const [holds, breaks] = [
    [
      ['main', 'other'],
      ['other', 'main'],
    ],
    [['other'], []],
  ];
  assertClause(GRACE, 'unsignalled', { holds, breaks }, (h, names) => {
    const pod = h.pod().sandbox().delete();
    for (const name of names) pod.signal({}, name);
    pod.start().call('UpdateContainerResources', { container: pod.idOf('main') });
    h.wait(11);
  });
});

/** The conditions that hold, or have held, on each object after this call. */
function conditionsAfter(act) {
  const h = new History();
  const pod = h.running({ volume: h.volume() });
  act(h, pod);
  const world = worldOf(h);
  const names = [
    'call-held',
    'driver-down',
    'status-failing',
    'collection-failing',
    'unpublish-failing',
    'unstage-failing',
  ];
  return Object.entries({ node: world.node('worker'), pod: world.pod(pod.uid), volume: world.volume('lun-0') }).flatMap(
    ([what, { conditions }]) =>
      names.filter((name) => conditions.until(name) > -Infinity).map((name) => `${what} ${name}`),
  );
}

const FAILS = { code: 'Internal' };

for (const [what, act, expected] of [
  ['a failed Status', (h) => h.worker.call('Status', FAILS), ['node status-failing']],
  ['a failed NodeGetInfo', (h) => h.worker.call('NodeGetInfo', FAILS), ['node driver-down']],
  ['a failed RemoveContainer', (_, pod) => pod.call('RemoveContainer', FAILS), ['pod collection-failing']],
  ['a failure for an unknown pod', (h) => h.worker.call('PodSandboxStatus', { pod: 'other', ...FAILS }), []],
  [
    'NotFound from a driver',
    (_, pod) => pod.call('NodeUnpublishVolume', { volume: 'lun-0', code: 'NotFound' }),
    ['pod unpublish-failing', 'volume unpublish-failing'],
  ],
  ['a held pull', (h) => h.worker.hold('PullImage'), []],
  ['a held unpublish', (h) => h.worker.hold('NodeUnpublishVolume', { volume: 'lun-0' }), ['volume call-held']],
  ['a held unstage', (h) => h.worker.hold('NodeUnstageVolume', { volume: 'lun-0' }), ['volume unstage-failing']],
  ['a held NodeGetCapabilities', (h) => h.worker.hold('NodeGetCapabilities'), ['node driver-down']],
  ['a hold of under a second', (h) => h.worker.hold('Status', { heldMs: 999 }) && h.wait(1), []],
  ['a hold of a second', (h) => h.worker.hold('Status', { heldMs: 1000 }) && h.wait(1), ['node call-held']],
  ['a rewrite', (h) => h.worker.hold('Status', { heldMs: 0 }), []],
] as const) {
  test(`${what} leaves ${expected.join(' and ') || 'no condition'}`, () =>
    assert.deepEqual(conditionsAfter(act), expected));
}

test("a hold ends with its own rule and its own node's power, and with no other", () => {
  const h = new History();
  h.worker.hold('Status', { rule: 'mine' });
  h.fault({ id: 'other' })();
  h.worker2.powerOff();
  const heal = h.fault({ id: 'mine' });
  assert.equal(worldOf(h).caught.size, 1);
  heal();
  assert.equal(worldOf(h).caught.size, 0);
});

test('only the first act on news from after the break, once that has ended, shows that a watch works', () => {
  const recovers = (act) => {
    const h = new History();
    const old = h.running({ name: 'old' });
    const heal = h.fault({ node: 'worker', partitions: true });
    act(h.wait(1), () => (heal(), h.wait(1)), old);
    return worldOf(h).node('worker').watchRecoveredAt;
  };
  assert.equal(
    recovers((h, heal) => heal().running() && h.running({ name: 'later' })),
    8000,
  );
  assert.equal(
    recovers((h, heal, old) => old.delete() && heal() && old.signal()),
    8000,
  );
  for (const act of [
    (h) => h.running(),
    (h, heal) => heal().running({ mirrorOf: 'static' }),
    (h, heal) => heal().worker.call('RunPodSandbox', { pod: 'unknown' }),
    (h, heal, old) => heal() && old.signal(),
    (h, heal, old) => heal() && old.delete().call('StopPodSandbox'),
    (h, heal, old) => old.delete().signal() && heal() && old.signal(),
    (h, heal, old) => (heal().gap('api')(), old.delete().signal()),
  ])
    assert.equal(recovers(act), -Infinity, String(act));
});

test.run();
