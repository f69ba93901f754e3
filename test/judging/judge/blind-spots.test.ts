import assert from 'node:assert/strict';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertViolates,
  judged,
  judgeEvents,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';
import { INVARIANTS } from '../../../harness/judging/invariants/all.ts';

const test = suite('judge/blind-spots');

const without = (h, kind) => Object.assign(h, { events: h.events.filter((event) => event.kind !== kind) });

/** A correct life, as real agents report it: numbered, and with log lines. */
function life() {
  const h = new History();
  const volume = h.folder();
  volume.attachment(h.worker);
  const pod = h.running({ volume }).delete();
  h.worker.log('"Killing container with a grace period"');
  pod.finish();
  volume.leave(h.worker);
  h.wait(70);
  for (const [seq, event] of h.events.entries()) if ('node' in event) event.seq = seq;
  return h;
}

test('a correct life that every source shows passes', () => assertHolds(life()));

for (const source of 'container mount holding daemon call log audit pod node volume attachment listed tick'.split(
  ' ',
)) {
  test(`with no ${source} events it is inconclusive, and names that observer`, () => {
    assertInconclusive(without(life(), source), new RegExp(`the ${source} observer`));
  });
}

test('one container that the node never shows is noticed once its status must be up to date', () => {
  const h = new History();
  h.pod().sandbox().show({ state: 'running', id: 'unseen' });
  assertHolds(h.wait(27));
  assertInconclusive(h.wait(3), /the container observer of worker missed pod\/ns\/app/);
});

test('an API server that is shown as down is not believed once a pod has been made', () => {
  const madeAfter = (seconds) => {
    const h = new History();
    for (const event of h.events)
      if (event.kind === 'daemon' && event.daemon === 'kube-apiserver')
        Object.assign(event, { state: 'down', pid: undefined });
    h.wait(seconds).running();
    return h.wait(4);
  };
  assertHolds(madeAfter(4));
  assertInconclusive(madeAfter(6), /the daemon observer missed pod\/ns\/app: it was made while/);
});

test('no mount is expected of a host path, or of a claim that no container uses', () => {
  const h = new History();
  h.volume({ plugin: 'hostPath' });
  h.volume({ name: 'lun-1', device: '7:1' });
  h.running({ claims: ['lun-0', 'lun-1'], unusedClaims: ['lun-1'] });
  assertHolds(h);
});

test('a gap on any node leaves a volume that is in use undecided, and an idle one not', () => {
  const across = (isUsed) => {
    const h = new History();
    const volume = h.volume();
    const see = h.gap('worker2');
    const pod = isUsed && h.wait(1).running({ volume }).delete().finish();
    if (pod) volume.leave(h.worker);
    h.wait(20);
    see();
    return h;
  };
  assertInconclusive(across(true), /pv\/lun-0 was in use across a gap in the record of worker2/);
  assertHolds(across(false));
});

for (const [what, blind] of [
  ['the API', (h) => h.gap('api')],
  ['a third node', (h) => h.gap('control-plane')],
  ['the journal', (h) => h.worker.report({ kind: 'observer', source: 'log', sees: false })],
] as const) {
  test(`a double mount is proved while ${what} is unobserved`, () => {
    const h = new History({ begin: { undecidedShare: 1 } });
    const volume = h.volume();
    h.running({ volume });
    blind(h);
    volume.mounted(h.worker2);
    assertViolates(h.wait(1), 'rwo-single-mount', 'mounted');
  });
}

test('an observer that says it is blind convicts nobody until it sees again', () => {
  const h = new History();
  const volume = h.volume();
  h.running({ volume });
  h.worker.report({ kind: 'observer', source: 'mount', sees: false, reason: 'findmnt is missing' });
  volume.mounted(h.worker2);
  assertInconclusive(h.wait(5), /across a gap in the record of the mount observer of worker: findmnt is missing/);
  h.worker.report({ kind: 'observer', source: 'mount', sees: true });
  assertViolates(h.wait(1), 'rwo-single-mount', 'mounted');
});

test('an overrun of a signalled container is proved while the API is unobserved', () => {
  const h = new History();
  h.running({ grace: 5 }).delete().signal();
  h.wait(1).gap('api');
  assertViolates(h.wait(20), 'grace-period-honoured', 'overran');
});

test('an audit log that has stopped convicts no force delete either', () => {
  const h = new History();
  h.running({ name: 'heard' }).delete().finish();
  const [graceful, forced] = [h.running({ name: 'graceful' }), h.running({ name: 'forced' })];
  graceful.update({ deletionGrace: 30 }).stop().cleanUp().vanish();
  forced.vanish().finish();
  assertQuiet(h.wait(70));
  assertInconclusive(h, /with nothing from the audit observer/);
});

test('CSI calls are not out of order for want of those that a gap lost', () => {
  const staged = (source) => {
    const h = new History({ begin: { undecidedShare: 1 } });
    const volume = h.volume({ plugin: 'csi' });
    if (source) h.wait(1).gap(source)();
    volume.call(h.wait(1).worker, 'NodeStageVolume');
    return { h, volume };
  };
  assertViolates(staged().h, 'stage-before-publish', 'NodeStageVolume');
  for (const source of ['api', 'worker']) {
    const { h, volume } = staged(source);
    assertQuiet(h);
    volume.call(h.wait(1).worker, 'ControllerUnpublishVolume', { code: 'OK' });
    volume.call(h.wait(1).worker, 'NodeStageVolume');
    assertViolates(h, 'stage-before-publish', 'NodeStageVolume');
  }
});

test('no more pods are undecided than were seen', () => {
  const h = new History();
  h.running();
  h.worker.report({ kind: 'container', id: 'orphan', pod: 'unknown', name: 'main', pid: 9 });
  h.gap('worker')();
  assert.deepEqual(judged(h).main.pods, { seen: 2, undecided: 2 });
});

test('an invariant that throws is named, and the others go on', () => {
  const invariant = INVARIANTS['volume-moves'];
  const watch = invariant.watch.bind(invariant);
  invariant.watch = () => ({ judges: {}, obligations: () => assert.fail('a bug') });
  try {
    const h = new History({ begin: { undecidedShare: 1 } });
    const pod = h.running();
    assertInconclusive(h, /^volume-moves: the check itself failed: a bug$/m);
    pod.update({ phase: 'Pending' });
    assertViolates(h, 'status-tells-truth', 'phase-went-back');
  } finally {
    invariant.watch = watch;
  }
});

/** Real agents number their events, and have said something of each of these. */
function withAgents(h, kinds = ['log']) {
  if (kinds.includes('log')) for (const node of [h.controlPlane, h.worker]) node.log('started');
  for (const [seq, event] of h.events.entries()) if ('node' in event) event.seq = seq;
  return h;
}

const doubtsOf = (h) => judged(h).main.undecided.join('\n');

/** Each shows of a pod what one source should have shown too. */
const MISSED: [string, (h: History) => unknown][] = [
  ['the container observer of worker', (h) => h.pod().show({ state: 'terminated', exitCode: 1, id: 'unseen' })],
  ['the volume observer', (h) => h.pod({ claims: ['unbound'] }).run()],
  ['the mount observer of worker', (h) => h.volume() && h.pod({ claims: ['lun-0'] }).run()],
  ['the call observer of worker', (h) => h.worker.report({ kind: 'container', id: 'a', pod: h.pod().uid, pid: 1 })],
  ['the holding observer of worker', (h) => h.pod().start() && withAgents(h)],
  [
    'the log observer of worker',
    (h) => h.pod().holds('folder').forceDelete().holds('folder', false) && withAgents(h, []),
  ],
  ['the attachment observer', (h) => h.pod({ volume: h.folder() }).run() && withAgents(h)],
];

for (const [observer, act] of MISSED) {
  test(`${observer} has 2 s to show a pod, or 7 s on a starved host, and is named once`, () => {
    for (const [load, seconds] of [
      [1, 2],
      [20, 7],
    ]) {
      const h = new History();
      act(h);
      assert.equal(doubtsOf(h.wait(seconds, load)), '');
      assert.match(doubtsOf(h.wait(1, load)), new RegExp(`^${observer} missed pod/ns/app: [^\n]*$`));
    }
  });
}

for (const [what, act] of [
  [
    'a pod that has not started',
    (h) =>
      h.pod({ volume: h.folder(), claims: ['data', 'unbound'] }).show({ state: 'waiting' }) &&
      h.worker.update({ inUse: ['kubernetes.io/csi/example.com^data'] }),
  ],
  ['a pod that went before its node had anything of it', (h) => h.pod().forceDelete()],
  ['a pod with no node', (h) => h.pod({ node: undefined })],
  [
    'a static pod, which may start before the runtime is watched',
    (h) => h.worker.report({ kind: 'container', id: 'a', pod: h.pod({ mirrorOf: 'static' }).uid, pid: 1 }),
  ],
  ['a volume that is not of CSI', (h) => h.pod({ volume: h.volume() }).run()],
  [
    'a CSI volume that needs no attaching',
    (h) => h.pod({ volume: Object.assign(h.folder(), { inUse() {}, attached() {} }) }).run(),
  ],
  [
    "a newer volume with a finished pod's claim",
    (h, pod = h.pod({ volume: h.volume() }).run().stop().showFinished()) =>
      h.volume({ name: 'next', device: '7:1', claim: 'ns/lun-0' }) && pod,
  ],
] as const) {
  test(`no observer is blamed for ${what}`, () => {
    const h = new History();
    act(h);
    assert.doesNotMatch(doubtsOf(withAgents(h, []).wait(5)), /observer/);
  });
}

test("a mount from before the pod's life is not the pod's", () => {
  const doubtsAfter = (seconds) => {
    const h = new History();
    const volume = h.volume();
    for (const present of [true, false]) volume.mounted(h.worker, present);
    h.wait(seconds).running({ claims: ['lun-0'] });
    return doubtsOf(h);
  };
  assert.equal(doubtsAfter(2), '');
  assert.match(doubtsAfter(3), /the mount observer of worker missed/);
});

test('a source that missed one pod convicts no other until it is heard again', () => {
  assertClause('status-tells-truth', 'shown-running', { holds: [false], breaks: [true] }, (h, isHeardAgain) => {
    const dead = h.running().exit();
    h.wait(1).worker.report({ kind: 'container', id: 'a', pod: h.pod({ name: 'missed' }).uid, pid: 1 });
    h.wait(10);
    if (isHeardAgain) dead.call('ContainerStats');
    withAgents(h.wait(20));
  });
});

test('an agent that has never sent a log line cannot convict a daemon', () => {
  assertClause('daemons-stay-up', 'kubelet', { holds: [[]], breaks: [['log']] }, (h, kinds) => {
    h.worker.crash('kubelet');
    withAgents(h, kinds).wait(5);
  });
});

test('a source is expected only once something shows that it had news, and only ten seconds later', () => {
  const request = { kind: 'audit', verb: 'delete', resource: 'pods', user: 'admin', code: 200, tookMs: 0 };
  const doubtsAfter = (event, seconds = 10) =>
    doubtsOf(without(new History().emit({ node: 'worker', ...event }), 'namespace').wait(seconds));
  assert.equal(doubtsAfter(request), 'the pod observer sent nothing');
  assert.equal(doubtsAfter({ ...request, resource: 'namespaces' }), 'the namespace observer sent nothing');
  assert.equal(doubtsAfter({ kind: 'listed', of: 'attachment', uids: ['a'] }), 'the attachment observer sent nothing');
  assert.equal(
    doubtsAfter({ kind: 'log', unit: 'kubelet', line: 'umount: /mnt: target is busy' }),
    'the busy observer sent nothing',
  );
  assert.equal(doubtsAfter(request, 9), '');
  for (const change of [{ code: 300 }, { verb: 'deletecollection' }])
    assert.equal(doubtsAfter({ ...request, ...change }), '');
});

test('a source that sent nothing leaves the runs under way undecided, or else the cluster', () => {
  const undecided = (h, meanwhile = () => {}) => {
    meanwhile(h.emit({ kind: 'listed', of: 'attachment', uids: ['a'] }).wait(1));
    return judgeEvents(h.wait(10).emit({ kind: 'close' }).events)
      .results.filter(({ verdict }) => verdict === 'inconclusive')
      .map(({ run }) => run);
  };
  const ended =
    (...runs) =>
    (h) =>
      runs.forEach((run) => h.end(run));
  assert.deepEqual(
    undecided(new History().begin('done').end('done').begin('other'), ended('main', 'other')).slice(0, 2),
    ['main', 'other'],
  );
  assert.deepEqual(undecided(new History().end()), ['cluster-1']);
});

test("a blind observer ends with its node's power, and a gap does not", () => {
  const doubtsAfter = (blind, node, on = false) => {
    const h = new History();
    blind(h);
    h.emit({ kind: 'power', node, on }).pod();
    return doubtsOf(h.wait(1));
  };
  const observer = (h) => h.worker.report({ kind: 'observer', source: 'log', sees: false });
  assert.equal(doubtsAfter(observer, 'worker'), '');
  assert.match(doubtsAfter(observer, 'worker2'), /the log observer of worker: it cannot see$/);
  assert.match(doubtsAfter(observer, 'worker', true), /the log observer of worker/);
  assert.match(
    doubtsAfter((h) => h.gap('worker'), 'worker'),
    /across a gap in the record of worker/,
  );
});

test('an observer puts in doubt a pod that came while it was blind, and none when it only says that it sees', () => {
  for (const wasBlind of [true, false]) {
    const h = new History();
    if (wasBlind) h.worker.report({ kind: 'observer', source: 'log', sees: false });
    h.pod().node.report({ kind: 'observer', source: 'log', sees: true });
    assert.equal(judged(h).main.pods.undecided, wasBlind ? 1 : 0);
  }
});

test('a pod that has gone is in doubt only if the gap reaches back to it, or its node was still to clean up', () => {
  const isUndecided = (source, since, holds) => {
    const h = new History();
    h.pod().holds('logs', holds).forceDelete();
    h.wait(2).emit({ kind: 'gap', source, since, open: false, reason: 'lost' });
    return judged(h).main.pods.undecided === 1;
  };
  assert.deepEqual([isUndecided('api', 1000, false), isUndecided('worker', 1001, true)], [true, true]);
  assert.deepEqual([isUndecided('api', 1001, true), isUndecided('worker', 1001, false)], [false, false]);
});

test('a volume is in doubt if it was mounted, open or attached while a source of volumes was blind', () => {
  const isUndecided = (use, blind = (h) => h.gap('worker2')()) => {
    const h = new History();
    const volume = h.volume();
    volume.inUse(h.controlPlane);
    use(h, volume);
    blind(h);
    return doubtsOf(h).includes('was in use across');
  };
  const mounted = (h, volume) => volume.mounted(h.worker);
  const unmounted = (seconds) => (h, volume) => (mounted(h, volume), volume.mounted(h.worker, false), h.wait(seconds));
  const open = (h) => h.worker.report({ kind: 'use', id: 'a', how: 'open', device: '7:0', pid: 1, command: 'sh' });
  const observer = (source) => (h) => h.worker2.report({ kind: 'observer', source, sees: false });
  for (const use of [mounted, open, unmounted(0), (h, volume) => volume.attached(h.worker)])
    assert.ok(isUndecided(use), String(use));
  assert.ok(isUndecided(mounted, observer('use')));
  assert.deepEqual(
    [isUndecided(unmounted(1)), isUndecided(mounted, observer('log')), isUndecided(mounted, (h) => h.gap('api')())],
    [false, false, false],
  );
});

test('a gap unproves an early kill only if it reaches to the deletion', () => {
  assertClause('grace-period-honoured', 'killed-early', { holds: [0], breaks: [1] }, (h, seconds) => {
    const pod = h.running();
    h.gap('control-plane')();
    h.wait(seconds);
    pod.delete().signal().exit().showFinished(137);
    h.wait(3);
  });
});

test('a grace period with no request convicts only if the audit log was heard within 2 s of it', () => {
  assertClause('deletion-has-a-cause', 'no-cause', { holds: [3], breaks: [2] }, (h, seconds) => {
    const pod = h.running();
    h.pod({ name: 'other' }).delete();
    h.wait(seconds);
    pod.update({ deletionGrace: 30 });
    h.wait(61);
  });
});

test('a source that has missed a pod convicts it of nothing, even before that is reported', () => {
  assertClause('status-tells-truth', 'false-success', { holds: [false], breaks: [true] }, (h, showsSandbox) => {
    const pod = h.pod().call('RunPodSandbox');
    if (showsSandbox) pod.sandbox();
    pod.show({ state: 'terminated', exitCode: 0, id: 'unseen' });
  });
});

const PROGRESS = ['api', 'container', 'call', 'daemon', 'busy'];
const MEMBER = { owner: { kind: 'StatefulSet', name: 'set' } };

function csiCalls(h, ...methods) {
  const volume = h.volume({ plugin: 'csi' });
  for (const method of methods) volume.call(h.worker, method);
}

/** A finding, the sources that it rests on, its steps and the seconds that it then takes. */
const RESTS_ON: [string, string[], (h: History) => unknown, number?][] = [
  ['namespace-leaves-terminating pods', PROGRESS, (h) => h.running() && h.namespace({ terminating: true }), 116],
  ['pod-leaves-terminating stopped', PROGRESS, (h) => h.pod().delete(), 61],
  ['pod-leaves-terminating stopped', ['api'], (h) => h.pod({ phase: 'Failed', finalizers: ['x'] }).delete(0), 61],
  ['nothing-outlives-pod volume', [...PROGRESS, 'mount'], (h) => h.volume().mounted(h.worker), 151],
  [
    'in-use-covers-mounts released',
    ['api', 'mount'],
    (h, volume = h.volume()) => (volume.arrive(h.worker), volume.inUse(h.worker, false)),
  ],
  [
    'no-unmount-under-container unmounted',
    ['api', 'mount', 'container'],
    (h) => h.running({ volume: h.volume() }).mounted(false),
  ],
  [
    'single-pod-instance identity',
    ['api', 'container', 'audit'],
    (h) => h.running(MEMBER).delete().remove() && h.pod(MEMBER).run(),
  ],
  ['stage-before-publish NodePublishVolume', ['call'], (h) => csiCalls(h, 'NodePublishVolume')],
  [
    'stage-before-publish NodeUnstageVolume',
    ['call', 'mount'],
    (h) => csiCalls(h, 'NodePublishVolume', 'NodeUnstageVolume'),
  ],
  [
    'stage-before-publish ControllerUnpublishVolume',
    ['call', 'mount'],
    (h) => csiCalls(h, 'NodeStageVolume', 'ControllerUnpublishVolume'),
  ],
  ['grace-period-honoured overran', ['container', 'call', 'daemon'], (h) => h.running().delete(2).signal(), 15],
  ['grace-period-honoured overran', [...PROGRESS, 'audit'], (h) => h.running().forceDelete().signal(), 15],
  [
    'grace-period-honoured killed-early',
    [...PROGRESS, 'audit'],
    (h) => h.running().delete().signal({ timeout: 0 }).exit(),
  ],
  [
    'grace-period-honoured out-of-turn',
    [...PROGRESS, 'audit'],
    (h) => h.running({ containers: WITH_SIDECAR }).delete().signal({}, 'proxy'),
  ],
  ['status-tells-truth terminal-phase-changed', [], (h) => h.pod({ phase: 'Failed' }).update({ phase: 'Pending' })],
  ['status-tells-truth phase-went-back', ['api', 'container'], (h) => h.running().update({ phase: 'Pending' })],
  [
    'status-tells-truth false-success',
    [],
    (h) => h.running().exit().show({ state: 'terminated', exitCode: 1 }).update({ phase: 'Succeeded' }),
  ],
  ['deletion-has-a-cause grace-cut', ['api', 'audit'], (h) => h.pod().request().vanish(), 11],
  ['deletion-has-a-cause removed-while-running', ['api', 'audit', 'container'], (h) => h.running().delete().remove()],
  [
    'clean-delete-is-quiet logged',
    [],
    (h) => h.pod().delete().node.log('"Failed to delete pod" pod="ns/app" err="pod not found"'),
  ],
  [
    'clean-delete-is-quiet event',
    ['api', 'call', 'daemon'],
    (h) => h.pod().delete().node.log('Error syncing pod KillContainerError code = NotFound pod="ns/app"'),
  ],
  ['daemons-stay-up kubelet', ['daemon', 'log'], (h) => h.worker.crash('kubelet'), 5],
  ['daemons-stay-up not-ready', ['api', 'daemon'], (h) => h.worker.update({ ready: false }), 61],
];

for (const [finding, holds, act, seconds = 3] of RESTS_ON) {
  test(`${finding} can be proved without any source but [${holds.join(', ')}]`, () => {
    const others = [...PROGRESS, 'mount', 'audit', 'log'].filter((source) => !holds.includes(source));
    const values = { holds: holds.map((source) => [source]), breaks: [others] };
    assertClause(...finding.split(' '), values, (h, sources) => {
      for (const source of sources) {
        if (source === 'api') h.gap('api');
        else (source === 'audit' ? h.controlPlane : h.worker).report({ kind: 'observer', source, sees: false });
      }
      act(h);
      h.wait(seconds);
    });
  });
}

test('a deadline that is missed wholly after a gap in the watch is violated', () => {
  const h = new History({ begin: { undecidedShare: 1 } });
  h.running().delete();
  h.wait(1).gap('api')();
  assertViolates(h.wait(11), 'grace-period-honoured', 'unsignalled');
});

test('a deletion that only a relist found is not taken for a cut in grace', () => {
  const h = new History();
  const pod = h.running().request();
  const see = h.gap('api');
  pod.stop().cleanUp().vanish();
  see();
  assertInconclusive(h.wait(11), /deletion-has-a-cause: across a gap/);
});

test('no share covers a double mount that a gap leaves in doubt', () => {
  const h = new History({ begin: { undecidedShare: 1 } });
  const volume = h.volume();
  for (const name of ['a', 'b', 'c']) h.running({ name, on: h.controlPlane });
  h.running({ volume });
  const see = h.gap('worker');
  volume.mounted(h.worker2);
  volume.mounted(h.wait(5).worker2, false);
  see();
  assertInconclusive(h.wait(1), /^rwo-single-mount: across a gap/);
});

test('a refused unmount may be reported a moment after its log line, and not never', () => {
  const h = new History();
  h.worker.log('umount: /mnt: target is busy.');
  assertHolds(h.wait(9));
  assertInconclusive(h.wait(2), /the busy observer sent nothing/);
});

test('a quick container may go unseen where its sandbox has no process, and a long one may not', () => {
  const isMissed = (runtime: string, finishedAt: number) => {
    const h = new History({ runtime });
    h.pod({ restartPolicy: 'Never' }).show({ id: 'quick', startedAt: 100, finishedAt }).showFinished();
    return /showed no process/.test(JSON.stringify(judged(h.wait(20)).main));
  };
  const seen = [isMissed('cri-o://1.34.3', 101), isMissed('cri-o://1.34.3', 111), isMissed('containerd://2.1.9', 101)];
  assert.deepEqual(seen, [false, true, true]);
});

test.run();
