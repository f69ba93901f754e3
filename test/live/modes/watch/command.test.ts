import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { checkCommand, runCommand } from '../../../../harness/live/modes/watch/command.ts';
import { suite } from '../../../support/test.ts';

const test = suite("a watch's command");

/** Its output ends only once every process of the script has gone. */
function runInOwnProcess(script: string, killAfterMs = 30_000) {
  const code = `const { runCommand } = await import(${JSON.stringify(import.meta.resolve('../../../../harness/live/modes/watch/command.ts'))});
    console.log(await runCommand(['sh', '-c', ${JSON.stringify(script)}], {}, ${killAfterMs}));`;
  return execa(process.execPath, ['--import', import.meta.resolve('tsx'), '--input-type=module', '--eval', code]);
}

test('is refused, with the remedy, if it cannot be run', async ({ folder }) => {
  const file = join(await folder(), 'suite.sh');
  await writeFile(file, '');
  checkCommand(['sh', '-c', 'true']);
  assert.throws(() => checkCommand([file]), /not executable/);
  assert.throws(() => checkCommand(['/tmp']), /not executable/);
  assert.throws(() => checkCommand([`${file}/inside`]), /Cannot find/);
  assert.throws(() => checkCommand(['make test']), /use sh -c/);
  assert.throws(() => checkCommand(['']), /Cannot find/);
});

test('is given the variables, and its failure is described', async ({ folder }) => {
  const file = join(await folder(), 'suite.sh');
  await writeFile(file, '#!/no/such/shell\n', { mode: 0o755 });
  assert.equal(await runCommand(['sh', '-c', 'test "$KUBECONFIG" = ours'], { KUBECONFIG: 'ours' }), undefined);
  assert.equal(await runCommand(['sh', '-c', 'exit 7'], {}), 'it exited with code 7');
  assert.equal(await runCommand(['sh', '-c', 'kill -9 $$'], {}), 'it was ended by SIGKILL');
  assert.ok((await runCommand([file], {}))!.includes('could not be started'));
});

test('gets the signal that the watch got, and so do its children', async () => {
  const watch = runInOwnProcess(`trap 'echo got HUP; exit 5' HUP; sh -c 'echo up; exec sleep 600'`);
  await once(watch.stdout, 'data');
  process.kill(watch.pid!, 'SIGHUP');
  assert.equal((await watch).stdout, 'up\ngot HUP\nit exited with code 5');
});

test('is killed if it ignores the signal', async () => {
  const watch = runInOwnProcess(`trap '' TERM; echo up; sleep 600`, 100);
  await once(watch.stdout, 'data');
  process.kill(watch.pid!, 'SIGTERM');
  assert.equal((await watch).stdout, 'up\nit was ended by SIGKILL');
});

test('leaves nothing in the background', async () => {
  assert.equal((await runInOwnProcess('sleep 600 &')).stdout, 'undefined');
});

test.run();
