// Somebody else's container, volume, network and loop device, named and labelled to look like a cluster of ours.
// The container runs only `sleep`, with no network.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { attachedDisks, DETACH, diskPool } from '../../harness/live/cluster/kind/disks.ts';
import { runArguments } from '../../harness/live/cluster/kind/host/engine.ts';
import { sourceOfRelease } from '../../harness/live/cluster/kind/image/source.ts';
import { DEFAULT_RELEASE } from '../../harness/live/cluster/kind/host/releases.ts';
import { quiet } from '../live/cluster/kind/fake-host.ts';
import { engine, engineName } from './leftovers.ts';

export async function makeBystanders(defer: (cleanUp: () => unknown) => void) {
  const name = `kt-${randomBytes(2).toString('hex')}`;
  const [id, node] = [`${name}-${randomBytes(6).toString('hex')}`, `${name}-control-plane`];
  const { image } = await sourceOfRelease(await engineName(), DEFAULT_RELEASE, quiet);
  const run = (argv: string[]) => engine('exec', node, ...argv);

  await engine('network', 'create', `--label=kube-teardown.id=${id}`, name);
  defer(() => engine('network', 'rm', name));
  await engine('volume', 'create', `--label=${node}=true`, node);
  defer(() => engine('volume', 'rm', node));
  const labels = [`--label=io.x-k8s.kind.cluster=${name}`, `--label=kube-teardown.id=${id}`];
  const flags = ['--detach', '--privileged', '--pull=never', '--network=none', '--stop-signal=KILL', `--name=${node}`];
  await engine(...runArguments(await engineName()), ...flags, ...labels, '--entrypoint=sleep', image, 'infinity');
  defer(() => engine('rm', '--force', '--volumes', node));
  const disk = await diskPool({ run }, id, []).take();
  defer(async () => run(['sh', '-c', DETACH, 'detach', id, ...(await attachedDisks(id))]));

  const look = () =>
    Promise.all([
      engine('container', 'inspect', '--format={{.State.Running}} {{.State.StartedAt}}', node),
      engine('network', 'inspect', '--format={{.Name}}', name),
      engine('volume', 'inspect', '--format={{.Name}}', node),
      attachedDisks(id),
      run(['blkid', '-p', disk.path]),
    ]);
  const before = await look();
  return { assertUntouched: async () => assert.deepEqual(await look(), before) };
}
