import assert from 'node:assert/strict';
import {
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertViolates,
  judged,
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
]) {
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

test.run();
