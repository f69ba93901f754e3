import assert from 'node:assert/strict';
import { kindConfig, settingsOf } from '../../../../harness/live/cluster/kind/kind-config.ts';
import type { UserConfig } from '../../../../harness/live/cluster/user-config.ts';
import { patchOf } from '../../../../harness/input/kind-config.ts';
import { suite } from '../../../support/test.ts';

const test = suite('kind configuration');
const mount = (hostPath: string) => ({ hostPath, containerPath: hostPath });

const choices = (version: string, userConfig: UserConfig = {}, kubelet = version) => ({
  source: { image: 'node', built: true, version },
  kubelet,
  userConfig,
  featureGates: { Ours: true },
  allowEgress: false,
  loadImages: [],
});

interface Patch {
  kind: string;
  skipPhases?: string[];
  failCgroupV1?: boolean;
  apiServer?: { extraVolumes?: { name: string }[] };
}

const patches = (plan: ReturnType<typeof choices>) =>
  kindConfig(plan, [[]]).nodes.flatMap((node) => node.kubeadmConfigPatches.map((text) => JSON.parse(text) as Patch));

test("keeps the user's nodes, mounts and gates, and adds workers", () => {
  const user: UserConfig = {
    featureGates: { Theirs: false },
    nodes: [{ role: 'worker', labels: { zone: 'a' }, extraMounts: [mount('/theirs')] }, { role: 'control-plane' }],
  };
  const { nodes, featureGates } = kindConfig(choices('v1.34.3', user), [[mount('/0')], [mount('/1')], [mount('/2')]]);
  assert.deepEqual(featureGates, { Theirs: false, Ours: true });
  assert.deepEqual(
    nodes.map(({ role, labels, extraMounts }) => [role, labels, extraMounts.map(({ hostPath }) => hostPath)]),
    [
      ['control-plane', undefined, ['/0']],
      ['worker', { zone: 'a' }, ['/theirs', '/1']],
      ['worker', undefined, ['/2']],
    ],
  );
});

test("our patches carry the lists that the user's patches set", () => {
  const kubeadmConfigPatches = [
    'kind: ClusterConfiguration\napiServer: {extraVolumes: [{name: theirs, mountPath: /theirs}]}',
    'kind: InitConfiguration\nskipPhases: [show-join-command]',
  ].map(patchOf);
  const [cluster, , init] = patches(choices('v1.34.3', { kubeadmConfigPatches }));
  const volumes = cluster?.apiServer?.extraVolumes?.map(({ name }) => name);
  assert.deepEqual(volumes, ['theirs', 'kube-teardown-policy', 'kube-teardown-audit']);
  assert.deepEqual(init?.skipPhases, ['preflight', 'addon/coredns', 'addon/kube-proxy', 'show-join-command']);
});

test('workers join by a file, unless the user has chosen how', () => {
  const theirs = {
    kubeadmConfigPatches: [patchOf('kind: InitConfiguration\nbootstrapTokens: [{token: aaaaaa.0000000000000000}]')],
  };
  for (const [user, byFile] of [[{}, true] as const, [theirs, false] as const]) {
    const plan = choices('v1.34.3', user);
    assert.equal(
      patches(plan).some(({ kind }) => kind === 'JoinConfiguration'),
      byFile,
    );
    assert.equal(settingsOf(plan).includes('kubeadm: workers discover the API server by a file'), byFile);
  }
});

test('releases before 1.23 get no skipPhases, which their kubeadm lacks', () => {
  assert.ok(!patches(choices('v1.22.4')).some(({ skipPhases }) => skipPhases));
});

test('failCgroupV1 is off, and listed, only for a kubelet from 1.35 on', () => {
  for (const [kubelet, off] of [['v1.34.3', false] as const, ['v1.35.0-rc.1', true] as const]) {
    const plan = choices('v1.34.3', {}, kubelet);
    assert.equal(
      patches(plan).some(({ failCgroupV1 }) => failCgroupV1 === false),
      off,
    );
    assert.equal(settingsOf(plan).includes('kubelet: failCgroupV1=false'), off);
  }
});

test.run();
