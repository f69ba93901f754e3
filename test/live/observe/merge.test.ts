import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { EventOf } from '../../../harness/history/events.ts';
import { Merge } from '../../../harness/live/observe/merge.ts';
import { suite } from '../../support/test.ts';

const test = suite('merge');
const steps = fc.array(fc.record({ lane: fc.nat(3), by: fc.nat(50), release: fc.boolean() }), {
  maxLength: 200,
  size: 'max',
});

function play(script: { lane: number; by: number; release: boolean }[], watermarkOf: (...times: number[]) => number) {
  const out: EventOf<'log'>[] = [];
  const merge = new Merge((event) => out.push(event as EventOf<'log'>));
  const lanes = Array.from({ length: 4 }, () => ({ lane: merge.lane(), t: 0 }));
  for (const [seq, step] of script.entries()) {
    const source = lanes[step.lane]!;
    source.t += step.by;
    source.lane.push(source.t, { kind: 'log', node: String(step.lane), seq, unit: 'kubelet', line: String(source.t) });
    if (!step.release) continue;
    const watermark = watermarkOf(...lanes.map(({ t }) => t));
    merge.release(watermark);
    assert.ok(out.every(({ t }) => t <= watermark));
  }
  merge.release(Infinity);
  assert.equal(new Set(out.map(({ seq }) => seq)).size, script.length);
  assert.equal(out.length, script.length);
  for (const [index, event] of out.entries()) {
    assert.ok(event.t >= (out[index - 1]?.t ?? 0));
    assert.ok(event.seq! > (out.slice(0, index).findLast(({ node }) => node === event.node)?.seq ?? -1));
  }
  return out;
}

test('behind the slowest lane, every event comes once, in order, with its own time', () => {
  fc.assert(
    fc.property(steps, (script) => play(script, Math.min).every(({ t, line }) => t === Number(line))),
    { seed: 1 },
  );
});

test('ahead of a slow lane, its events are moved later and never lost', () => {
  fc.assert(
    fc.property(steps, (script) => play(script, Math.max).every(({ t, line }) => t >= Number(line))),
    { seed: 2 },
  );
});

test('a late audit event still says when its request was received', () => {
  const out: EventOf<'audit'>[] = [];
  const merge = new Merge((event) => out.push(event as EventOf<'audit'>), 500);
  const request = { verb: 'delete', resource: 'pods', user: '', userAgent: '', code: 200 } as const;
  merge.lane().push(100, { kind: 'audit', node: 'n', ...request, tookMs: 10 });
  merge.release(500);
  assert.deepEqual(
    out.map(({ t, tookMs }) => [t, t - tookMs]),
    [[500, 90]],
  );
});

test.run();
