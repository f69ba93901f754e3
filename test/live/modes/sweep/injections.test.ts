import assert from 'node:assert/strict';
import type { Event, Untimed } from '../../../../harness/history/events.ts';
import { FAULT_NAMES, parseCell } from '../../../../harness/judging/grid/cell.ts';
import { injectWhileHeld, landedAtItsStep, needsOwnNode } from '../../../../harness/live/modes/sweep/injections.ts';
import type { ScenarioContext } from '../../../../harness/live/scenario/scenario.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../../scenario/mock-cluster.ts';

const test = suite("the sweep's faults");
const cell = (fault: string) => parseCell(`sweep/filesystem/before-stop-container/${fault}/other-node`);
const ON_A_NODE = {
  'kill-kubelet': 'kill',
  'restart-runtime': 'restart',
  'restart-driver': 'stop-driver',
  partition: 'partition',
};

const pod = { namespace: 'shop', name: 'web' };
const call = { kind: 'call', api: 'cri', node: 'worker', id: '1', method: 'StopContainer' } as const;
const caught: Untimed = { ...call, stage: 'caught', rule: 'hold' };
const end = (code: string, rule = 'hold', id = '1'): Untimed => ({ ...call, id, stage: 'end', code, rule });
const fault = (id: string, stage: 'begun' | 'landed' | 'healed', run = 'run-1'): Untimed => ({
  kind: 'fault',
  id,
  name: id,
  detail: id,
  stage,
  run,
});
const request = (grace: number): Untimed => ({
  kind: 'audit',
  node: 'control-plane',
  verb: 'delete',
  resource: 'pods',
  user: '',
  userAgent: '',
  code: 200,
  ...pod,
  grace,
  tookMs: 0,
});
const landed = (name: string, ...events: Untimed[]) =>
  landedAtItsStep(
    cell(name),
    events.map((event, t): Event => ({ t, ...event })),
    { run: 'run-1', hold: 'hold', pod },
  );

test('a cell has its node to itself just if its fault reaches all of it', () => {
  assert.deepEqual(
    FAULT_NAMES.filter((name) => needsOwnNode(cell(name))),
    Object.keys(ON_A_NODE),
  );
});

for (const [name, recordedAs] of Object.entries(ON_A_NODE))
  test(`${name} is injected, and healed after the hold`, async ({ defer }) => {
    const { script, workers, faultEvents, effects } = mockCluster(defer);
    const context = { namespace: { script: script() } } as ScenarioContext;
    const outlast = await injectWhileHeld(context, cell(name), { node: workers[0] } as never);
    assert.equal(faultEvents().find(({ stage }) => stage === 'landed')?.name, recordedAs);
    await outlast?.();
    assert.deepEqual([...effects], []);
  });

test('a fault has landed at its step only if it began while the call was held', () => {
  const [begun, confirmed] = [fault('kill', 'begun'), fault('kill', 'landed')];
  assert.ok(landed('kill-kubelet', caught, begun, end('Canceled'), confirmed));
  assert.ok(!landed('kill-kubelet', caught, end('Canceled'), begun, confirmed));
  assert.ok(!landed('kill-kubelet', caught, fault('hold', 'healed'), begun, confirmed));
  assert.ok(!landed('kill-kubelet', begun, caught, confirmed));
  assert.ok(!landed('kill-kubelet', begun, confirmed));
  assert.ok(!landed('kill-kubelet', caught, begun));
  assert.ok(!landed('kill-kubelet', caught, fault('kill', 'begun', 'run-2'), fault('kill', 'landed', 'run-2')));
  assert.ok(!landed('partition', caught, begun, confirmed));
});

test('an answer has landed only if the held call got it', () => {
  assert.ok(landed('transient-error', caught, end('Unavailable', 'answer')));
  assert.ok(!landed('transient-error', caught, end('Unavailable')));
  assert.ok(!landed('transient-error', caught, end('Canceled'), end('Unavailable', 'answer', '2')));
});

test('a force delete has landed only if the API server got it while the call was held', () => {
  assert.ok(landed('force-delete', caught, request(0), end('OK')));
  assert.ok(!landed('force-delete', caught, request(30), end('OK')));
  assert.ok(!landed('force-delete', caught, end('OK'), request(0)));
});

test.run();
