import assert from 'node:assert/strict';
import { Directory } from '../../../../harness/agent/calls/cri/directory.ts';
import { suite } from '../../../support/test.ts';
import { V1 } from '../support/runtime.ts';

const test = suite('CRI directory');

test('remembers a removed sandbox for a minute, and a listed one for good', () => {
  let now = 0;
  const directory = new Directory(() => now);
  const list = V1.ListPodSandbox!.responseSerialize({ items: [{ id: 'kept', metadata: { uid: 'k' } }] });
  const listFor = (seconds: number) => {
    for (const end = now + seconds * 1000; now < end; now += 1000) directory.listed('sandbox', list);
  };
  listFor(59);
  directory.add('sandbox', 'removed', { uid: 'r' });
  listFor(60);
  assert.equal(directory.podOf('removed')?.uid, 'r');
  listFor(120);
  assert.equal(directory.podOf('removed'), undefined);
  assert.equal(directory.podOf('kept')?.uid, 'k');
});

test.run();
