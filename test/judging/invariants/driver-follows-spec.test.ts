// Also what the other invariants, the excuses and the blame make of another's driver.
import assert from 'node:assert/strict';
import type { EventOf } from '../../../harness/history/events.ts';
import { formatResult } from '../../../harness/judging/report/terminal.ts';
import { inKubernetesTerms } from '../../../harness/judging/world/drivers.ts';
import { KNOWN_ISSUES } from '../../../suites/known-issues.ts';
import type { CallDetails, Node } from '../../support/history-node.ts';
import {
  assertClause,
  assertQuiet,
  assertUnchecked,
  assertViolates,
  judged,
  worldOf,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('driver-follows-spec');
const ID = 'driver-follows-spec';
const driver = 'example.com';
const [ATTACH, STAGE, PUBLISH] = ['ControllerPublishVolume', 'NodeStageVolume', 'NodePublishVolume'];
const [DETACH, UNSTAGE, UNPUBLISH] = ['ControllerUnpublishVolume', 'NodeUnstageVolume', 'NodeUnpublishVolume'];
const PATHS: Record<string, CallDetails> = {
  [STAGE]: { before: 'empty', after: 1 },
  [PUBLISH]: { before: 'absent', after: 1 },
  [UNPUBLISH]: { before: 1, after: 'absent' },
  [UNSTAGE]: { before: 1, after: 'empty' },
};

type Plugin = Partial<EventOf<'plugin'>>;
type Step = string | [string, CallDetails];

const plugin = (node: Node, role: 'node' | 'controller', more: Plugin = {}) =>
  node.report({ kind: 'plugin', driver, role, socket: '/s', serving: true, recorded: true, pods: [], ...more });
const fails = (code: string, more?: CallDetails): CallDetails => ({ code, answered: code, effect: false, ...more });

function install(h = new History(), { stages = true, attaches = true, recorded = true } = {}) {
  for (const node of [h.worker, h.worker2]) plugin(node, 'node', { stages, recorded, nodeId: `i-${node.name}` });
  plugin(h.controlPlane, 'controller', { attaches, recorded });
  const volume = h.wait(1).folder('data', { phase: 'Bound' });
  const play = (steps: Step[], pod = 'pod') => {
    for (const step of steps) {
      const [method, details] = typeof step === 'string' ? [step] : step;
      const usual = { driver, answered: 'OK', effect: true, ...PATHS[method] };
      volume.call(h.worker, method, { ...usual, pod: /^Node(Unp|P)/.test(method) ? pod : undefined, ...details });
      h.wait(0.5);
    }
  };
  return { h, volume, play };
}

const UP = [ATTACH, STAGE, PUBLISH];
const playing = (h: History, steps: Step[]) => install(h).play(steps);
const INJECTED = { rule: 'fault', answered: undefined, before: undefined, after: undefined };

const CASES: Record<string, { holds: Step[][]; breaks: Step[][] }> = {
  'unstage-left-mount': {
    holds: [
      [STAGE, UNSTAGE],
      [STAGE, [UNSTAGE, fails('Internal', { after: 1 })]],
      [STAGE, [UNSTAGE, { ...INJECTED, effect: false }]],
    ],
    breaks: [
      [STAGE, [UNSTAGE, { after: 1 }]],
      [STAGE, [UNSTAGE, { after: 1, rule: 'fault', code: 'Unavailable' }]],
    ],
  },
  'unpublish-left-mount': { holds: [[...UP, UNPUBLISH]], breaks: [[...UP, [UNPUBLISH, { after: 1 }]]] },
  'unpublish-left-target': {
    holds: [
      [
        [PUBLISH, { before: 'empty' }],
        [UNPUBLISH, { after: 'empty' }],
      ],
    ],
    breaks: [[...UP, [UNPUBLISH, { after: 'empty' }]]],
  },
  'publish-mounted-nothing': {
    holds: [[[STAGE, { after: 'empty' }], PUBLISH], [[PUBLISH, { after: 'filled' }]]],
    breaks: [[[PUBLISH, { after: 'empty' }]], [[PUBLISH, { after: 'absent' }]]],
  },
  'final-error-left-mount': {
    holds: [
      [[STAGE, fails('DeadlineExceeded')]],
      [[STAGE, fails('Internal', { after: 'empty' })]],
      [[STAGE, { code: 'Internal', rule: 'fault' }]],
    ],
    breaks: [[[STAGE, fails('Internal')]], [[PUBLISH, fails('NotFound')]]],
  },
  'mounted-again': {
    holds: [[STAGE, [STAGE, { before: 1 }]], [[STAGE, { after: 2 }]]],
    breaks: [[STAGE, [STAGE, { before: 1, after: 2 }]]],
  },
  unimplemented: {
    holds: [[[STAGE, fails('Unimplemented', { after: 'empty' })]]],
    breaks: [[STAGE, [UNSTAGE, fails('Unimplemented')]]],
  },
  'not-idempotent': {
    holds: [
      [...UP, [UNPUBLISH, fails('Internal', { after: 1 })]],
      [...UP, UNPUBLISH, [UNPUBLISH, fails('Aborted', { before: 'absent' })]],
      [...UP, UNPUBLISH, [UNPUBLISH, fails('Internal', INJECTED)]],
      [...UP, UNPUBLISH, [UNPUBLISH, fails('Unauthenticated', { before: 'absent' })]],
      // The mount was lost, so there is work to do again.
      [STAGE, [STAGE, fails('Internal', { after: 'empty' })]],
      // The first try got half way.
      [STAGE, [UNSTAGE, fails('Internal')], [UNSTAGE, fails('Internal', { before: 'empty' })]],
      [ATTACH, [DETACH, fails('Internal')], [ATTACH, fails('Internal')]],
      // For all that is known, there is no such volume.
      [[DETACH, fails('NotFound')]],
    ],
    breaks: [
      [
        ...UP,
        [UNPUBLISH, { code: 'Unavailable', rule: 'fault' }],
        [UNPUBLISH, fails('NotFound', { before: 'absent' })],
      ],
      [STAGE, UNSTAGE, [UNSTAGE, fails('Internal', { before: 'empty' })]],
      [STAGE, [STAGE, fails('AlreadyExists', { before: 1 })]],
      [...UP, [PUBLISH, fails('Internal', { before: 1 })]],
      [ATTACH, [ATTACH, fails('AlreadyExists')]],
      [ATTACH, DETACH, [DETACH, fails('NotFound')]],
      [ATTACH, [STAGE, fails('Unavailable', INJECTED)], [UNSTAGE, fails('Internal', { before: 'empty' })]],
    ],
  },
};
for (const [clause, cases] of Object.entries(CASES)) test(clause, () => assertClause(ID, clause, cases, playing));

test('a driver that was cut off, or whose volume or calls may be gone, is not blamed for a refusal', () => {
  const disturbances: ((h: History, volume: ReturnType<History['folder']>) => unknown)[] = [
    (h) => h.fault({ node: h.controlPlane.name, partitions: true })(),
    // A storage server may run there.
    (h) => h.fault({ node: h.worker2.name, partitions: true })(),
    (_, volume) => volume.update({ phase: 'Released' }),
    (h) => h.gap(h.controlPlane.name)(),
  ];
  assertClause(ID, 'not-idempotent', { holds: disturbances, breaks: [() => {}] }, (h, disturb) => {
    const { volume, play } = install(h);
    play([ATTACH, DETACH]);
    disturb(h, volume);
    play([[DETACH, fails('NotFound', { via: h.controlPlane.name })]]);
  });
});

test('a repeated CreateVolume gives the same volume, and a repeated DeleteVolume succeeds', () => {
  const create = (handle: string): Step => ['CreateVolume', { requested: 'pvc-1', handle }];
  const remove = (more?: CallDetails): Step => ['DeleteVolume', { handle: 'a', ...more }];
  const holds = [
    [create('a'), create('a')],
    [create('a'), remove(), create('b')],
    [create('a'), remove(fails('Internal'))],
  ];
  const breaks = [
    [create('a'), create('b')],
    [remove(), remove(fails('NotFound'))],
  ];
  assertClause(ID, 'not-idempotent', { holds, breaks }, (h, steps) => {
    install(h);
    for (const [method, details] of steps as [string, CallDetails][])
      h.controlPlane.call(method, { api: 'csi', driver, answered: 'OK', ...details });
  });
});

test('a stage that mounts nothing is a fault only if its bare folder is then published', () => {
  const roots = { holds: ['/shared/data'], breaks: ['/lib/kubelet/plugins/kubernetes.io/csi/a/b/globalmount'] };
  assertClause(ID, 'stage-mounted-nothing', roots, (h, root) => {
    const { volume, play } = install(h);
    const pod = h.pod({ volume });
    play([ATTACH, [STAGE, { after: 'empty' }]]);
    h.worker.report({ kind: 'mount', id: 'm', path: pod.mountPath, device: '254:0', root, fs: 'ext4' });
    play([PUBLISH], pod.uid);
  });
});

test('an unstage that comes too early need not unmount', () => {
  const { h, volume, play } = install();
  h.running({ volume });
  play([[UNSTAGE, { after: 1 }]]);
  assertQuiet(h);
});

/** A volume that needs no attaching is left mounted, the kubelet restarts, and another node mounts it. */
function doubleMount(unstage: Step[], logged = false) {
  const { h, volume, play } = install(undefined, { attaches: false, recorded: !logged });
  volume.mounted(h.worker);
  if (!logged) play([STAGE, ...unstage]);
  else h.wait(1).worker.log(`UnmountDevice succeeded for volume "data" (UniqueName: "${volume.record.uniqueName}")`);
  h.wait(1).worker.restart('kubelet');
  volume.mounted(h.wait(1).worker2);
  const { main } = judged(h.wait(10), KNOWN_ISSUES);
  const { class: kind, mechanism, blame } = main.violations.find(({ invariant }) => invariant === 'rwo-single-mount')!;
  return { found: [kind, mechanism, blame?.side], text: formatResult(main, { colour: false }) };
}

test("what follows from a driver's fault is the driver's, though it looks like a known bug", () => {
  const [kubernetes, ours] = [doubleMount([]), doubleMount([[UNSTAGE, { after: 1 }]])];
  assert.deepEqual(kubernetes.found, ['known', 'kubelet-restart-before-unstage', 'kubernetes']);
  assert.match(kubernetes.text, /at fault: Kubernetes, not the driver example.com, broke its side/);
  assert.deepEqual(ours.found, ['violated', undefined, 'driver']);
  assert.match(ours.text, /at fault: the driver example.com broke its side/);
  assert.equal(doubleMount([[UNSTAGE, { ...INJECTED, effect: false }]]).found[2], undefined);
  assert.deepEqual(doubleMount([], true).found, ['violated', undefined, undefined]);
});

test('a stage that the driver died with is forgotten by a retry that cannot dial it, and by no other', () => {
  const mechanismAfter = (error: string) => {
    const { h, volume, play } = install(undefined, { attaches: false });
    volume.arrive(h.worker);
    play([[STAGE, { ...INJECTED, rule: undefined, code: 'Unavailable', effect: undefined }]]);
    for (const serving of [false, true]) plugin(h.worker, 'node', { serving });
    h.worker.log(`Operation for "{volumeName:${volume.record.uniqueName} podName: nodeName:}" failed. Error: ${error}`);
    volume.inUse(h.wait(1).worker, false);
    return judged(h.wait(5)).main.violations.map(({ mechanism }) => mechanism);
  };
  assert.deepEqual(mechanismAfter('dial unix /s: connect: connection refused'), ['uncertain-stage-forgotten']);
  assert.deepEqual(mechanismAfter('dial tcp 10.0.0.1:443: connect: connection refused'), [undefined]);
});

test('a deadline that is missed while the driver keeps failing is its fault, unless the kubelet stopped asking', () => {
  const blameAfter = (seconds: number) => {
    const { h, volume, play } = install();
    const pod = h.running({ volume }).delete().stop().showFinished();
    h.repeat({ seconds, every: 20 }, () => play([[UNPUBLISH, fails('Internal', { after: 1 })]], pod.uid));
    const { violations } = judged(h.wait(300)).main;
    return violations.find(({ invariant }) => invariant === 'pod-leaves-terminating')!.blame?.side;
  };
  assert.deepEqual([blameAfter(400), blameAfter(1)], ['driver', undefined]);
});

test("a detach is the driver's word only while its controller's calls are seen", () => {
  const cases = { holds: [false], breaks: [true] };
  assertClause('attachment-tells-truth', 'attached-twice', cases, (h, recorded) => {
    const { volume, play } = install(h);
    play([ATTACH]);
    plugin(h.controlPlane, 'controller', { recorded });
    volume.call(h.worker2, ATTACH, { driver, answered: 'OK' });
  });
});

test('only the steps that a driver has are held to an order', () => {
  const order = (steps: Step[], options: Parameters<typeof install>[1], listed = true) => {
    const { h, volume, play } = install(undefined, options);
    volume.inUse(h.worker, listed);
    play(steps);
    return judged(h).main.violations.map(({ clause, blame }) => `${clause} ${blame?.side}`);
  };
  assert.deepEqual(order([STAGE], {}), [`${STAGE} kubernetes`]);
  assert.deepEqual(order([STAGE], {}, false), []);
  assert.deepEqual(order([STAGE, PUBLISH], { attaches: false }), []);
  assert.deepEqual(order([PUBLISH], { attaches: false }), [`${PUBLISH} kubernetes`]);
  assert.deepEqual(order([PUBLISH], { attaches: false, stages: false }), []);
  assert.deepEqual(order([PUBLISH], { stages: false }), [`${PUBLISH} kubernetes`]);
  assert.deepEqual(order([ATTACH, PUBLISH, UNPUBLISH, DETACH], { stages: false }), []);
  assert.deepEqual(order([ATTACH, PUBLISH, DETACH], { stages: false }), [`${DETACH} kubernetes`]);
});

test('a call that may have been missed convicts nobody', () => {
  const misses: ((h: History) => unknown)[] = [
    (h) => plugin(h.controlPlane, 'controller', { recorded: false }),
    (h) => [false, true].forEach((recorded) => plugin(h.controlPlane, 'controller', { recorded })),
    (h) => h.gap(h.controlPlane.name)(),
    (h) => h.controlPlane.call(ATTACH, { driver, handle: 'data', nodeId: 'unknown' }),
    (h) => h.folder('twin', { uniqueName: `kubernetes.io/csi/${driver}^data` }),
  ];
  for (const miss of misses) {
    const { h, volume, play } = install();
    volume.inUse(h.worker);
    miss(h);
    play([STAGE]);
    assertQuiet(h);
    assertUnchecked(h, /earlier calls were not seen/);
  }
});

test('an attach is given the names that Kubernetes has for its volume and its node', () => {
  const world = worldOf(install().h);
  const call = { t: 0, kind: 'call', api: 'csi', id: 'a', stage: 'begin', node: 'control-plane', driver } as const;
  const named = (method: string, handle: string, nodeId?: string) => {
    const { volume, node, via } = inKubernetesTerms(world, { ...call, method, handle, nodeId }) as EventOf<'call'>;
    return [volume, node, via];
  };
  assert.deepEqual(named(ATTACH, 'data', 'i-worker2'), ['data', 'worker2', 'control-plane']);
  assert.deepEqual(named(UNSTAGE, 'data'), ['data', 'control-plane', undefined]);
  for (const unknown of [named(ATTACH, 'data', 'i-9'), named(ATTACH, 'other', 'i-worker')])
    assert.deepEqual(unknown, [undefined, 'control-plane', undefined]);
});

test("a plugin that is away excuses only its own driver's deadlines on its own node, and says so", () => {
  const stuck = (away: (h: History) => void) => {
    const { h, volume } = install(undefined, { recorded: false });
    const pod = h.running({ volume });
    away(h);
    pod.delete().stop().showFinished();
    return { h: h.wait(90), pod };
  };
  const gone = { serving: false, recorded: false };
  assertViolates(stuck((h) => plugin(h.worker2, 'node', gone)).h, 'pod-leaves-terminating', 'stopped');
  assertViolates(
    stuck((h) => plugin(h.worker, 'node', { ...gone, driver: 'other' })).h,
    'pod-leaves-terminating',
    'stopped',
  );
  const { h, pod } = stuck((each) => plugin(each.worker, 'node', gone));
  assertQuiet(h);
  const forEver = judged(stuck((each) => plugin(each.worker, 'node', gone)).h.wait(900)).main;
  assert.match(forEver.reason, /the CSI driver is down on worker, which excuses no more than 900 s/);
  plugin(h.worker, 'node', { recorded: false });
  pod.mounted(false).cleanUp().remove();
  assert.equal(judged(h.wait(2)).main.excused?.[0]?.condition, 'the CSI driver is down');
});

test('a controller that is away excuses a move, until an election and a back-off after its return', () => {
  const { h, volume } = install(undefined, { recorded: false });
  plugin(h.controlPlane, 'controller', { serving: false, recorded: false });
  h.pod({ volume });
  assertQuiet(h.wait(200));
  plugin(h.worker2, 'controller', { socket: '/new', recorded: false });
  assertQuiet(h.wait(20 + 300 + 150));
  assertViolates(h.wait(20), 'volume-moves', 'waiting');
});

test("an inline volume's calls are judged too, and the pod that they leave stuck is the driver's fault", () => {
  function unpublish(h: History, details: CallDetails) {
    install(h);
    const pod = h.running();
    const path = `/var/lib/kubelet/pods/${pod.uid}/volumes/kubernetes.io~csi/inline/mount`;
    const usual = { driver, handle: 'csi-0a', answered: 'OK', effect: true };
    pod.call(PUBLISH, { ...usual, ...PATHS[PUBLISH] });
    h.worker.report({ kind: 'mount', id: 'inline', path, device: '0:9', fs: 'tmpfs' });
    pod
      .delete()
      .stop()
      .call(UNPUBLISH, { ...usual, ...PATHS[UNPUBLISH], ...details });
    return h;
  }
  assertClause(ID, 'unpublish-left-mount', { holds: [{}], breaks: [{ after: 1 }] }, unpublish);
  const { violations } = judged(unpublish(new History(), { after: 1 }).wait(100)).main;
  assert.equal(violations.find(({ invariant }) => invariant === 'pod-leaves-terminating')?.blame?.side, 'driver');
});

test("a container of the driver's does not panic", () => {
  const holds = [{ exitCode: 255 }, { isStopped: true }, { isDrivers: false }];
  assertClause(ID, 'crashed', { holds, breaks: [{}] }, (h, { exitCode = 2, isStopped, isDrivers = true }) => {
    const pod = h.running();
    plugin(h.worker, 'controller', { pods: isDrivers ? [pod.uid] : [] });
    (isStopped ? pod.delete().signal() : pod).exit();
    h.worker.report({ kind: 'exit', pod: pod.uid, container: pod.idOf('main'), exitCode });
  });
});

test('a volume that may have been made is asked for again, gets a PersistentVolume or is deleted', () => {
  const create = (h, more) => h.controlPlane.call('CreateVolume', { driver, requested: 'new', handle: 'h', ...more });
  const timedOut = { code: 'Canceled', handle: undefined };
  const holds = [
    [320, timedOut],
    [330, timedOut, (h) => create(h, fails('InvalidArgument'))],
    [330, timedOut, (h) => plugin(h.controlPlane, 'controller', { serving: false })],
    [330, {}, (h) => h.volume({ name: 'new' })],
    [330, {}, (h) => h.controlPlane.call('DeleteVolume', { driver, handle: 'h' })],
  ];
  assertClause(
    ID,
    'volume-leaked',
    {
      holds,
      breaks: [
        [321, timedOut],
        [321, {}],
      ],
    },
    (h, [seconds, how, act]) => {
      create(install(h).h.wait(20), how);
      act?.(h);
      h.wait(seconds);
    },
  );
});

test.run();
