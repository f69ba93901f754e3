import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observeMounts } from '../../../harness/agent/observers/mounts.ts';
import { OpenFiles } from '../../../harness/agent/observers/open-files.ts';
import { observeUses } from '../../../harness/agent/observers/uses.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import { suite } from '../../support/test.ts';

const test = suite('uses');

if (spawnSync('unshare', ['--mount', 'true']).status !== 0) test.skip('making a mount namespace needs root');
else {
  test("a folder is in use while a process's own namespace has it, and after a lazy unmount", async (context) => {
    const folder = await context.folder();
    for (const name of ['volume', 'target']) mkdirSync(join(folder, name));
    writeFileSync(join(folder, 'volume/file'), '');
    const steps =
      'mount --bind volume target; cd target; echo; read go; umount --lazy "$PWD"; echo; read go; cd /; echo; read go';
    const user = spawn('unshare', ['--mount', 'sh', '-ec', steps], { cwd: folder });
    context.defer(() => user.kill('SIGKILL'));

    const told: string[] = [];
    const state = stateIn<never>(join(folder, 'state'));
    const mounts = observeMounts({ report() {}, runtime: containerd, serial: () => 0, state });
    const uses = observeUses({
      report(event) {
        if (event.kind !== 'use' || !event.root?.endsWith('/volume')) return;
        told.push(`${event.how} by ${event.command}${event.gone ? ' no more' : ''}`);
      },
      runtime: containerd,
      storage: mounts.storage,
      look: mounts.poll,
      openFiles: new OpenFiles(),
      daemons: () => [],
      pids: () => [user.pid!],
    });
    const hasWayIn: boolean[] = [];
    for (let step = 0; step < 3; step++) {
      await once(user.stdout, 'data');
      uses.poll();
      hasWayIn.push(uses.folders().some((each) => existsSync(`${each.folder}/file`)));
      user.stdin.write('\n');
    }
    assert.deepEqual(told, ['mounted by sh', 'open by sh', 'mounted by sh no more', 'open by sh no more']);
    assert.deepEqual(hasWayIn, [true, true, false]);
  });
}

test.run();
