import assert from 'node:assert/strict';
import { existsSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CSI_DRIVER } from '../../../../harness/agent/paths.ts';
import { suite } from '../../../support/test.ts';
import { startAgent, until } from '../support/agent.ts';
import { fakeMounter } from '../support/mounter.ts';
import { type Defer, dial, type Message, service } from '../support/peer.ts';

const test = suite('CSI driver');
const NODE = service('csi.v1.Node');
const POD_INFO = { 'csi.storage.k8s.io/pod.namespace': 'ns', 'csi.storage.k8s.io/pod.name': 'a' };
const BLOCK = { block: {}, access_mode: { mode: 1 } };
const FILESYSTEM = { mount: { fs_type: 'ext4' }, access_mode: { mode: 1 } };

async function setUp({ defer, folder }: { defer: Defer; folder: () => Promise<string> }, raw = false) {
  const root = await folder();
  const fake = fakeMounter();
  const staging = join(root, 'staging');
  const target = join(root, raw ? 'volumeDevices/publish/pv/u-a' : 'pods/u-a/volumes/kubernetes.io~csi/pv/mount');
  await mkdir(staging);
  await mkdir(dirname(target), { recursive: true });
  const request = {
    volume_id: 'pv',
    staging_target_path: staging,
    target_path: target,
    volume_capability: raw ? BLOCK : FILESYSTEM,
    volume_context: { path: '/dev/loop1', device: '7:1', ...POD_INFO },
  };
  const start = async () => {
    const agent = await startAgent(defer, root, fake.mounter);
    const kubelet = dial(defer, agent.endpoint, NODE);
    const ask = async (verb: string, changes?: Message) =>
      (await kubelet.call(`Node${verb}Volume`, { ...request, ...changes })).code;
    return { agent, kubelet, ask };
  };
  return { ...fake, ...(await start()), start, staging, target, request };
}

test('registers, and says what it is', async (context) => {
  const { agent, kubelet, ask } = await setUp(context);
  const registration = dial(context.defer, agent.registration, service('pluginregistration.Registration'));
  const identity = dial(context.defer, agent.endpoint, service('csi.v1.Identity'));
  assert.deepEqual((await registration.call('GetInfo')).response, {
    type: 'CSIPlugin',
    name: CSI_DRIVER,
    endpoint: agent.endpoint,
    supported_versions: ['1.0.0'],
  });
  assert.equal((await registration.call('NotifyRegistrationStatus', { plugin_registered: true })).code, 'OK');
  assert.equal((await identity.call('GetPluginInfo')).response?.name, CSI_DRIVER);
  assert.deepEqual((await identity.call('Probe')).response, { ready: { value: true } });
  assert.deepEqual((await kubelet.call('NodeGetInfo')).response, { node_id: 'worker' });
  assert.deepEqual((await kubelet.call('NodeGetCapabilities')).response, {
    capabilities: [{ rpc: { type: 1 } }, { rpc: { type: 5 } }],
  });
  assert.equal(await ask('Expand'), 'UNIMPLEMENTED');
  assert.deepEqual(agent.events, []);
});

test('offers itself again on a new socket when the kubelet could not register it', async (context) => {
  const { agent } = await setUp(context);
  const madeAt = () => statSync(agent.registration, { throwIfNoEntry: false })?.ctimeMs;
  const first = madeAt();
  const registration = () => dial(context.defer, agent.registration, service('pluginregistration.Registration'));
  await registration().call('NotifyRegistrationStatus', { plugin_registered: false, error: 'planted' });
  while ((madeAt() ?? first) === first) await sleep(50, undefined, { signal: context.signal });
  assert.equal((await registration().call('GetInfo')).response?.name, CSI_DRIVER);
});

for (const raw of [false, true]) {
  const kind = raw ? 'raw device' : 'filesystem';

  test(`a ${kind} comes and goes idempotently, across a restart`, async (context) => {
    const { agent, ask, start, table, staging, target } = await setUp(context, raw);
    for (const verb of ['Stage', 'Stage', 'Publish', 'Publish']) assert.equal(await ask(verb), 'OK');
    assert.deepEqual([table.size, table.get(target)], [2, { device: '7:1', raw, options: [] }]);
    await agent.close();
    const next = await start();
    for (const verb of ['Publish', 'Unpublish', 'Unpublish', 'Unstage', 'Unstage']) {
      assert.equal(await next.ask(verb), 'OK');
    }
    assert.deepEqual([table.size, existsSync(target), await readdir(staging)], [0, false, []]);
    assert.deepEqual(
      next.agent.recorded('NodeUnpublishVolume', 'api', 'stage', 'volume', 'pod', 'effect').slice(0, 2),
      ['csi begin pv u-a -', 'csi end pv u-a true'],
    );
  });

  test(`a ${kind} that is not staged is not published`, async (context) => {
    const { agent, ask, table, target } = await setUp(context, raw);
    assert.equal(await ask('Publish'), 'FAILED_PRECONDITION');
    assert.deepEqual([table.size, existsSync(target), agent.events.at(-1)?.effect], [0, false, false]);
  });
}

test('refuses bad and conflicting requests with the codes of the specification', async (context) => {
  const { ask, target } = await setUp(context);
  for (const missing of ['volume_id', 'staging_target_path', 'volume_capability', 'volume_context']) {
    assert.equal(await ask('Stage', { [missing]: undefined }), 'INVALID_ARGUMENT', missing);
  }
  assert.equal(await ask('Stage', { volume_context: { path: '/dev/sda', device: '8:0' } }), 'INVALID_ARGUMENT');
  assert.equal(await ask('Stage', { volume_context: { path: '/dev/loop1', device: '7:2' } }), 'NOT_FOUND');
  assert.equal(await ask('Unpublish', { target_path: '' }), 'INVALID_ARGUMENT');
  await ask('Stage');
  assert.equal(await ask('Stage', { volume_capability: BLOCK }), 'ALREADY_EXISTS');
  assert.equal(await ask('Publish', { staging_target_path: '' }), 'FAILED_PRECONDITION');
  assert.equal(await ask('Publish', { volume_context: { path: '/dev/loop2', device: '7:2' } }), 'FAILED_PRECONDITION');
  // As old kubelets do.
  await mkdir(target);
  assert.equal(await ask('Publish', { readonly: true }), 'OK');
  assert.equal(await ask('Publish', { readonly: true }), 'OK');
  assert.equal(await ask('Publish'), 'ALREADY_EXISTS');
});

test('aborts a second operation on a volume while the first is under way', async (context) => {
  const { ask, hooks } = await setUp(context);
  let second;
  hooks.beforeMount = async () => void (second = await ask('Unstage'));
  assert.deepEqual([await ask('Stage'), second, await ask('Unstage')], ['OK', 'ABORTED', 'OK']);
});

test('reports a busy mount and leaves it', async (context) => {
  const { agent, ask, busy, staging, table } = await setUp(context);
  await ask('Stage');
  busy.add(staging);
  assert.equal(await ask('Unstage'), 'INTERNAL');
  assert.match(agent.events.at(-1)?.message ?? '', /target is busy/);
  assert.deepEqual([agent.busy, table.size], [[staging], 1]);
});

test('never deletes what is in a target', async (context) => {
  const { ask, target } = await setUp(context);
  await mkdir(target);
  await writeFile(join(target, 'data'), '');
  assert.deepEqual([await ask('Unpublish'), await readdir(target)], ['INTERNAL', ['data']]);
});

test('a stage can mount and fail, and then wake a rule on NodeGetCapabilities', async (context) => {
  const { agent, ask, kubelet, table } = await setUp(context);
  const action = { do: 'answer', code: 'Unavailable' } as const;
  await agent.arm({ id: 'f1', methods: ['NodeStageVolume'], volume: 'pv', when: 'after', action });
  await agent.arm({ id: 'f2', methods: ['NodeGetCapabilities'], following: 'NodeStageVolume', when: 'before', action });
  assert.equal((await kubelet.call('NodeGetCapabilities')).code, 'OK');
  assert.deepEqual([await ask('Stage'), table.size, agent.events.at(-1)?.effect], ['UNAVAILABLE', 1, true]);
  assert.equal((await kubelet.call('NodeGetCapabilities')).code, 'UNAVAILABLE');
  assert.equal(await ask('Stage', { volume_id: 'another' }), 'OK');
});

test('a rule finds an unpublish by the name of its pod', async (context) => {
  const { agent, ask, target } = await setUp(context);
  await ask('Stage');
  await ask('Publish');
  const action = { do: 'answer', code: 'Internal' } as const;
  const pod = { namespace: 'ns', name: 'a' };
  await agent.arm({ id: 'f1', methods: ['NodeUnpublishVolume'], pod, when: 'before', action });
  assert.equal(await ask('Unpublish'), 'INTERNAL');
  assert.equal(await ask('Unpublish', { target_path: target.replace('u-a', 'u-b') }), 'OK');
});

test('stopping drops the sockets and the calls in hand, and starting brings the sockets back', async (context) => {
  const { agent, ask, table } = await setUp(context);
  await agent.arm({ id: 'f1', methods: ['NodeStageVolume'], when: 'before', action: { do: 'hold' } });
  const held = ask('Stage');
  await until(() => agent.events.length === 2);
  await agent.setDriver({ running: false });
  assert.equal(await held, 'UNAVAILABLE');
  assert.deepEqual([agent.endpoint, agent.registration].filter(existsSync), []);
  await agent.disarm({});
  await Promise.all([agent.setDriver({ running: true }), agent.setDriver({ running: true })]);
  assert.equal((await dial(context.defer, agent.endpoint, NODE).call('NodeGetInfo')).code, 'OK');
  assert.deepEqual([existsSync(agent.registration), table.size, agent.events.at(-1)?.code], [true, 0, 'Canceled']);
});

test.run();
