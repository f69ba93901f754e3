import * as assert from 'uvu/assert';
import { diagnose } from '../../../harness/cluster/diagnosis.ts';
import { findEngine } from '../../../harness/cluster/host/engine.ts';
import { whyNoEngine } from '../../../harness/cluster/start.ts';
import { suite } from '../../support/test.ts';
import { fakeHost } from '../fake-host.ts';

const test = suite('finding an engine');
const CLIENT_ONLY = '[ "$1" = --version ] || { echo "Cannot connect to the Docker daemon" >&2; exit 1; }';

test('a Docker client with no daemon is not an engine, and the remedy is given', async (context) => {
  await fakeHost(context, { docker: CLIENT_ONLY });
  assert.match((await whyNoEngine()) ?? '', 'podman: not installed; docker: Cannot connect to the Docker daemon');
  const check = (await diagnose()).find(({ subject }) => subject === 'engine');
  assert.is(check?.state, 'missing');
  assert.match(check?.remedy ?? '', /docker/i);
});

test('rootless Podman is passed over for Docker', async (context) => {
  await fakeHost(context, { podman: 'echo rootless=true', docker: 'echo "[name=seccomp]"' });
  assert.equal(await findEngine(), { engine: 'docker' });
});

test('the user may choose the engine', async (context) => {
  await fakeHost(context, { podman: 'echo rootless=false', docker: '' });
  assert.equal(await findEngine(), { engine: 'podman' });
  process.env.KUBE_TEARDOWN_ENGINE = 'docker';
  assert.equal(await findEngine(), { engine: 'docker' });
});

test.run();
