import assert from 'node:assert/strict';
import { release } from 'node:os';
import { diagnose } from '../../../../../harness/live/cluster/kind/diagnosis.ts';
import { findEngine } from '../../../../../harness/live/cluster/kind/host/engine.ts';
import { whyNoEngine } from '../../../../../scripts/prepare-host.ts';
import { suite } from '../../../../support/test.ts';
import { fakeHost } from '../fake-host.ts';

const test = suite('finding an engine');
const CLIENT_ONLY = '[ "$1" = --version ] || { echo "Cannot connect to the Docker daemon" >&2; exit 1; }';

test('a Docker client with no daemon is not an engine, and the remedy is given', async (context) => {
  await fakeHost(context, { docker: CLIENT_ONLY });
  assert.ok(
    ((await whyNoEngine()) ?? '').includes('podman: not installed; docker: Cannot connect to the Docker daemon'),
  );
  const check = (await diagnose()).find(({ subject }) => subject === 'engine');
  assert.equal(check?.state, 'missing');
  assert.match(check?.remedy ?? '', /docker/i);
});

test('rootless Podman is passed over for Docker', async (context) => {
  pretendToBe(context, 0);
  await fakeHost(context, { podman: 'echo rootless=true', docker: 'echo "[name=seccomp]"' });
  assert.deepEqual(await findEngine(), { engine: 'docker' });
});

test('a user outside the docker group is told so, although `docker info` exits 0', async (context) => {
  const docker = '[ "$1" = --version ] || echo "permission denied" >&2; [ "$1" != version ]';
  await fakeHost(context, { docker });
  assert.deepEqual(await findEngine(), { problems: ['podman: not installed', 'docker: permission denied'] });
});

test("Docker must run on this host's kernel", async (context) => {
  await fakeHost(context, { docker: 'echo "kernel=$KERNEL [name=seccomp]"' });
  process.env.KERNEL = release();
  assert.deepEqual(await findEngine(), { engine: 'docker' });
  process.env.KERNEL = '6.10.0-linuxkit';
  assert.ok(((await whyNoEngine()) ?? '').includes('docker: it runs on another machine, with Linux 6.10.0-linuxkit'));
});

test('Podman is not even asked for a user who is not root', async (context) => {
  const host = await fakeHost(context, { podman: 'echo rootless=false', docker: '' });
  pretendToBe(context, 1000);
  assert.deepEqual(await findEngine(), { engine: 'docker' });
  assert.ok(!(await host.calls()).join('\n').includes('podman'));
});

test('the user may choose the engine', async (context) => {
  pretendToBe(context, 0);
  await fakeHost(context, { podman: 'echo rootless=false', docker: '' });
  assert.deepEqual(await findEngine(), { engine: 'podman' });
  process.env.KUBE_TEARDOWN_ENGINE = 'docker';
  assert.deepEqual(await findEngine(), { engine: 'docker' });
});

test.run();

function pretendToBe({ defer }: Parameters<typeof fakeHost>[0], uid: number) {
  const real = Object.getOwnPropertyDescriptor(process, 'getuid') ?? {};
  process.getuid = () => uid;
  defer(() => Object.defineProperty(process, 'getuid', real));
}
