import * as assert from 'uvu/assert';
import { Outages } from '../../harness/faults/outages.ts';
import { suite } from '../support/test.ts';

const test = suite('outages');
const turn = () => new Promise((resolve) => setImmediate(resolve));

test('stay below the share of unready nodes at which evictions stop', async () => {
  for (const [nodes, allowed] of [
    [2, 1],
    [3, 2],
    [5, 2],
    [8, 4],
    [20, 10],
  ]) {
    const outages = new Outages(nodes);
    const ends = [];
    for (let asked = 0; asked < nodes; asked++) void outages.take().then((end) => ends.push(end));
    await turn();
    assert.is(ends.length, allowed, `${nodes} nodes`);
    ends[0]();
    await turn();
    assert.is(ends.length, allowed + 1);
  }
});

test.run();
