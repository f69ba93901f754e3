// Real processes: a harness that is killed in the middle of a build whose program has a child.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { cached, discardAbandonedBuilds } from '../../../../../harness/live/cluster/kind/host/cache.ts';
import { command } from '../../../../../harness/live/cluster/kind/host/command.ts';
import { writeTree } from '../../../../../harness/live/cluster/kind/host/files.ts';
import { stopGroup, stopStrays } from '../../../../../harness/live/cluster/kind/host/strays.ts';
import { statusOf } from '../../../../../harness/live/host/process.ts';
import { suite } from '../../../../support/test.ts';
import { failureOf, fakeHost, quiet } from '../fake-host.ts';

const test = suite('stray commands');
type Context = Parameters<typeof fakeHost>[0];

const WITH_CHILD = 'sleep 600 & echo $! >&2; wait';
const HARNESS = `
  import { cached } from '${import.meta.resolve('../../../../../harness/live/cluster/kind/host/cache.ts')}';
  import { command } from '${import.meta.resolve('../../../../../harness/live/cluster/kind/host/command.ts')}';
  const setUp = { signal: new AbortController().signal, progress() {} };
  const options = { ...setUp, onErrorLine: (line) => line && console.log(line) };
  await cached('thing', 1, setUp, (folder) => command('sh', ['-c', 'touch $0/half; ${WITH_CHILD}', folder], options));`;

async function building(context: Context) {
  const { home } = await fakeHost(context);
  const harness = execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', HARNESS], { reject: false });
  const kill = () => (harness.kill('SIGKILL'), harness);
  context.defer(() => kill().then(stopStrays));
  const child = Number(String(await once(harness.stdout, 'data')));
  return { cache: join(home, 'cache'), kill, isRunning: () => statusOf(child) !== undefined };
}

test('a build is left alone while its harness lives, and is stopped and removed once it has died', async (context) => {
  const { cache, kill, isRunning } = await building(context);
  assert.deepEqual([await stopStrays(), await discardAbandonedBuilds(), isRunning()], [0, [], true]);
  await kill();
  assert.ok(isRunning());
  assert.match((await discardAbandonedBuilds()).join(), /^thing-\w+$/);
  assert.deepEqual([await readdir(cache), isRunning()], [[], false]);
});

test('a run that waited for a build that was killed stops it, and builds afresh', async (context) => {
  const { kill, isRunning } = await building(context);
  const monitor = { ...quiet, progress: () => void kill() };
  const folder = await cached('thing', 1, monitor, (folder) => writeFile(join(folder, 'whole'), ''));
  assert.deepEqual([await readdir(folder), isRunning()], [['whole'], false]);
});

test("a group that has come to have a dead command's id is not touched", async (context) => {
  const { home } = await fakeHost(context);
  const other = spawn('sleep', ['600'], { detached: true });
  context.defer(() => other.kill());
  const note = { owner: { pid: process.pid, started: 'long ago' }, group: other.pid };
  await writeTree(home, { 'state/commands/1-2': JSON.stringify(note) });
  assert.equal(await stopStrays(), 0);
  assert.ok(statusOf(other.pid!));
  assert.deepEqual(await readdir(join(home, 'state/commands')), []);
});

test("an abort returns once the program's children have ended too", async (context) => {
  await fakeHost(context);
  const run = new AbortController();
  let child = 0;
  const onErrorLine = (line: string) => line && ((child = Number(line)), run.abort(new Error('Ctrl-C')));
  const { message } = await failureOf(() => command('sh', ['-c', WITH_CHILD], { signal: run.signal, onErrorLine }));
  assert.deepEqual([message, statusOf(child)], ['Ctrl-C', undefined]);
});

test('a group that ignores SIGTERM is killed', async () => {
  const stubborn = spawn('sh', ['-c', 'trap "" TERM; echo; sleep 600'], { detached: true });
  const exited = once(stubborn, 'exit');
  await once(stubborn.stdout, 'data');
  await stopGroup(stubborn.pid!, 100);
  assert.deepEqual(await exited, [null, 'SIGKILL']);
});

test.run();
