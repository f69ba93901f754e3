import assert from 'node:assert/strict';
import { lossDetector } from '../../../harness/live/observe/losses.ts';
import { suite } from '../../support/test.ts';

const test = suite('noticing a lost part');

const off = { kind: 'power', node: 'worker', on: false };
const ticks = (count: number) => Array.from({ length: count }, () => ({ kind: 'tick', load: 0 }));
const gap = (source: string, open: boolean) => ({ kind: 'gap', source, open, since: 0, reason: '' });
const fault = (name: string, node: string, stage: string) => ({ kind: 'fault', id: name, name, node, stage });

function lossIn(...events) {
  const detect = lossDetector('control-plane');
  return events
    .flat()
    .map((event) => detect({ t: 0, ...event }))
    .find(Boolean);
}

test('a node may be off only while a fault has killed that node or shut it down', () => {
  const killed = fault('kill-node', 'worker', 'begun');
  assert.ok(!lossIn(killed, off));
  assert.ok(!lossIn(fault('shut-down-node', 'worker', 'begun'), off));
  for (const before of [[], [killed, { ...killed, stage: 'healed' }], [{ ...killed, node: 'worker2' }]])
    assert.ok(lossIn(before, off)!.includes('worker was stopped or removed'));
  assert.ok(lossIn(fault('partition', 'worker', 'landed'), off));
});

test('an observer is lost after a minute on end', () => {
  assert.ok(lossIn(gap('api', true), ticks(61))!.includes('the API server'));
  assert.ok(lossIn(gap('worker', true), ticks(61))!.includes('the agent on worker'));
  assert.ok(!lossIn(gap('api', true), ticks(50), gap('api', false), ticks(50), gap('api', true), ticks(50)));
});

test('the time does not count while a fault explains the silence', () => {
  assert.ok(!lossIn(fault('stop', 'control-plane', 'landed'), gap('api', true), ticks(200)));
  assert.ok(!lossIn(fault('kill-node', 'worker', 'landed'), gap('worker', true), ticks(200)));
  assert.ok(lossIn(fault('stop', 'worker', 'landed'), gap('api', true), ticks(200)));
});

test('a watch and a soak go on', () => {
  assert.ok(!lossIn({ kind: 'begin', catchAll: true }, off, gap('api', true), ticks(200)));
  assert.ok(!lossIn({ kind: 'resume' }, off));
});

test.run();
