import assert from 'node:assert/strict';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cpuOwnerLister } from '../../../harness/agent/observers/cpu-checkpoint.ts';
import { suite } from '../../support/test.ts';

const test = suite("the CPU manager's checkpoint");

test('it is read again only once it has been replaced', async ({ folder }) => {
  const file = join(await folder(), 'cpu_manager_state');
  const owners = cpuOwnerLister();
  function assign(pod: string) {
    writeFileSync(`${file}.new`, JSON.stringify({ entries: { [pod]: { main: '1' } } }));
    renameSync(`${file}.new`, file);
    return owners(file);
  }
  assert.deepEqual(owners(file), []);
  const first = assign('a');
  assert.equal(owners(file), first);
  assert.deepEqual([first, assign('b')], [['a'], ['b']]);
  rmSync(file);
  assert.deepEqual(owners(file), []);
});

test.run();
