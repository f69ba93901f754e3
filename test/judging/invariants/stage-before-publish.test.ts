import assert from 'node:assert/strict';
import type { CallDetails } from '../../support/history-node.ts';
import {
  assertClause,
  assertHolds,
  assertInconclusive,
  assertUnchecked,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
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

const ID = 'stage-before-publish';
const [FAILED, UNCERTAIN] = [{ code: 'Internal' }, { code: 'Internal', effect: true }];

const BY_OUTCOME: [string, { holds?: Step[][]; breaks: Step[][] }][] = [
  ['NodeStageVolume', { holds: [[UP[0], ['ControllerUnpublishVolume', FAILED]]], breaks: [[[UP[0], UNCERTAIN]]] }],
  ['NodePublishVolume', { breaks: [[], [UP[0], UP[1], ['NodeUnstageVolume', FAILED]]] }],
  [
    'NodeUnstageVolume',
    {
      holds: [[UP[0], UP[1], [UP[2], FAILED]]],
      breaks: [
        [UP[0], UP[1], [UP[2], UNCERTAIN]],
        [...UP, [DOWN[0], { pod: 'other' }]],
      ],
    },
  ],
  [
    'ControllerUnpublishVolume',
    {
      holds: [[], [[UP[1], FAILED]], [UP[1], [DOWN[1], UNCERTAIN]]],
      breaks: [[[UP[1], UNCERTAIN]], [UP[1], [DOWN[1], FAILED]]],
    },
  ],
];

for (const [method, values] of BY_OUTCOME) {
  test(`${method} goes by how the calls before it ended`, () => {
    assertClause(ID, method, values, (h, before) => calls([...before, method], h));
  });
}

test('what came before the history is unchecked, until it is seen', () => {
  let volume;
  const h = new History({ before: (early) => (volume = early.volume({ plugin: 'csi' })) });
  assertHolds(calls(['NodePublishVolume'], h, volume));
  assertUnchecked(h, /earlier calls were not seen/);
  assertViolates(calls([DOWN[0], DOWN[1], 'NodePublishVolume'], h, volume), ID, 'NodePublishVolume');
});

test("a gap in the API's record loses no call of a node's", () => {
  assertClause(ID, 'NodeUnstageVolume', { holds: ['worker'], breaks: ['api', 'worker2'] }, (h, source) => {
    const volume = h.volume({ plugin: 'csi' });
    calls(UP, h, volume).gap(source)();
    calls(['NodeUnstageVolume'], h.wait(1), volume);
  });
});

test('it is still staged while any mount of it is left, or if the last went before the stage', () => {
  for (const unmountsFirst of [true, false]) {
    const h = new History();
    const volume = h.volume({ plugin: 'csi' });
    const pod = h.pod({ volume }).mounted();
    if (unmountsFirst) pod.mounted(false);
    else volume.mounted(h.worker);
    calls(UP, h, volume);
    pod.mounted(false);
    assertViolates(calls(['ControllerUnpublishVolume'], h, volume), ID, 'ControllerUnpublishVolume');
  }
});

test('a volume whose calls are all seen is checked, and nothing of it is unchecked', () => {
  const h = new History();
  const volume = h.volume({ plugin: 'csi' });
  volume.inUse(h.worker2);
  volume.mounted(calls(UP, h, volume).worker);
  h.volume({ name: 'lun-1', device: '7:1' }).mounted(h.worker);
  const { checked, unchecked } = judged(h).main;
  assert.deepEqual([checked[ID], unchecked], [1, []]);
});

test("calls for one volume do not overlap, unless they are different pods' or the caller has lost its state", () => {
  const call = (method, pod, before = () => {}) => ({ method, pod, before });
  const holds = [
    call('NodeUnpublishVolume', 'other'),
    call('NodeUnstageVolume', undefined, (_, end) => end()),
    call('NodeUnstageVolume', undefined, (h) => h.wait(1).worker.restart('kubelet')),
    call('NodeUnstageVolume', undefined, (h) => h.wait(118)),
  ];
  const breaks = [call('NodeUnpublishVolume', 'one'), call('NodeUnstageVolume', undefined, (h) => h.wait(117))];
  assertClause('stage-before-publish', 'overlapped', { holds, breaks }, (h, { method, pod, before }) => {
    const volume = h.volume({ plugin: 'csi' });
    before(h, h.worker.hold('NodePublishVolume', { volume: volume.name, pod: 'one' }));
    volume.call(h.worker, method, { pod });
  });
});

test.run();
