import type { CallDetails } from '../../support/history-node.ts';
import { assertHolds, assertInconclusive, assertUnchecked, assertViolates } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('stage-before-publish');

const UP = ['ControllerPublishVolume', 'NodeStageVolume', 'NodePublishVolume'];
const DOWN = ['NodeUnpublishVolume', 'NodeUnstageVolume', 'ControllerUnpublishVolume'];

type Step = string | [string, CallDetails];

function calls(steps: Step[], h = new History(), volume = h.volume({ plugin: 'csi' })) {
  for (const step of steps) {
    const [method, details] = typeof step === 'string' ? [step] : step;
    volume.call(h.worker, method, { pod: /^Node(Unp|P)ublish/.test(method) ? 'pod' : undefined, ...details });
    h.wait(1);
  }
  return h;
}

test('holds over two whole lifecycles with every call repeated', () => {
  assertHolds(calls([...UP, ...DOWN, ...UP, ...DOWN].flatMap((method) => [method, method])));
});

const OUT_OF_ORDER: Record<string, [Step[], RegExp]> = {
  NodeStageVolume: [[...UP, ...DOWN], /while it was not attached/],
  NodePublishVolume: [
    ['ControllerPublishVolume', ['NodeStageVolume', { code: 'Unavailable', effect: true }]],
    /no successful NodeStageVolume/,
  ],
  NodeUnstageVolume: [[...UP, ['NodeUnpublishVolume', { code: 'Internal' }]], /still published/],
  ControllerUnpublishVolume: [[...UP, 'NodeUnpublishVolume'], /still staged/],
};

for (const [method, [before, message]] of Object.entries(OUT_OF_ORDER)) {
  test(`is violated by ${method} out of order`, () => {
    assertViolates(calls([...before, method]), 'stage-before-publish', method, message);
  });
}

test('judges going back by what took effect', () => {
  assertHolds(calls([...UP, ['NodeUnpublishVolume', { code: 'Unavailable', effect: true }], 'NodeUnstageVolume']));
});

test('lets a volume be detached from a node that has lost power', () => {
  const h = new History();
  const volume = h.volume({ plugin: 'csi' });
  calls(UP, h, volume).worker.powerOff();
  assertHolds(calls(['ControllerUnpublishVolume'], h, volume));
});

test('lets a volume be detached once it has been unmounted by hand, and not before', () => {
  for (const byHand of [true, false]) {
    const h = new History();
    const volume = h.volume({ plugin: 'csi' });
    volume.mounted(h.worker);
    calls(UP, h, volume);
    if (byHand) volume.mounted(h.worker, false);
    calls(['ControllerUnpublishVolume'], h, volume);
    if (byHand) assertHolds(h);
    else assertViolates(h, 'stage-before-publish', 'ControllerUnpublishVolume', /still staged/);
  }
});

test('is inconclusive for a pod alive across a gap, and lists the order as unchecked', () => {
  const h = new History();
  const volume = h.volume({ plugin: 'csi' });
  h.running({ volume });
  h.gap('worker')();
  calls(['NodePublishVolume'], h, volume);
  assertInconclusive(h, /alive across a gap/);
  assertUnchecked(h, /earlier calls were not seen/);
});

test("lists another driver's calls as unchecked", () => {
  const h = new History();
  h.running({ volume: h.volume({ plugin: 'csi' }) });
  assertUnchecked(h, /drivers other than the harness's own/);
});

test.run();
