import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readUserConfig } from '../../harness/input/kind-config.ts';
import { kindConfig } from '../../harness/live/cluster/kind/kind-config.ts';
import { UsageError } from '../../harness/errors.ts';
import { suite } from '../support/test.ts';
import { failureOf } from '../live/cluster/kind/fake-host.ts';

const test = suite("the user's kind configuration");
const HEAD = 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n';

for (const encoding of ['utf8', 'utf16le'] as const) {
  test(`reads ${encoding} with a byte-order mark, CRLF, comments and several documents`, async ({ folder }) => {
    const file = join(await folder(), 'my kind.yaml');
    const text = `\uFEFF# mine\n---\n${HEAD}networking:\nfeatureGates:\n  A: true # why\n---\n---\nkind: KubeletConfiguration\nmaxPods: 9\n`;
    await writeFile(file, text.replaceAll('\n', '\r\n'), encoding);
    const config = readUserConfig(file);
    assert.deepEqual(config.featureGates, { A: true });
    assert.deepEqual(
      config.kubeadmConfigPatches?.map(({ text }) => text),
      ['kind: KubeletConfiguration\nmaxPods: 9\n'],
    );
  });
}

async function toldToKind(folder: string, text: string) {
  await writeFile(join(folder, 'kind.yaml'), HEAD + text);
  const userConfig = readUserConfig(join(folder, 'kind.yaml'));
  const source = { image: 'node', built: true, version: 'v1.34.3' };
  const plan = { source, kubelet: 'v1.34.3', userConfig, featureGates: {}, allowEgress: false, loadImages: [] };
  return JSON.parse(JSON.stringify(kindConfig(plan, [[]])));
}

test('text reaches kind as it was typed, in keys and through anchors too', async ({ folder }) => {
  const words = ['1.10', '007', '0x1F', '1e3', 'True', 'no', '.inf', '2024-01-01', '12345678901234567890'];
  const pairs = words.map((word) => `${word}: ${word}`).join(', ');
  const text = `runtimeConfig: &all {${pairs}}\nnetworking: {dnsSearch: [1.10]}\nnodes:\n- labels:\n    <<: *all\n    empty:\n`;
  const { runtimeConfig, networking, nodes } = await toldToKind(await folder(), text);
  const expected = Object.fromEntries(words.map((word) => [word, word]));
  assert.deepEqual([runtimeConfig, networking.dnsSearch], [expected, ['1.10']]);
  assert.deepEqual(nodes[0].labels, { ...expected, empty: '' });
});

test('booleans and numbers mean what they do to kind', async ({ folder }) => {
  const text = `featureGates: {A: yes, B: Off, C: TRUE}
nodes:
- extraMounts: [{hostPath: /, containerPath: /a, readOnly: on, propagation: }]
  extraPortMappings: [{containerPort: 010, hostPort: 30_000}, {containerPort: 0x50, hostPort: -1}]`;
  const { featureGates, nodes } = await toldToKind(await folder(), text);
  assert.deepEqual(featureGates, { A: true, B: false, C: true });
  assert.deepEqual(nodes[0].extraMounts, [{ hostPath: '/', containerPath: '/a', readOnly: true }]);
  assert.deepEqual(nodes[0].extraPortMappings, [
    { containerPort: 8, hostPort: 30_000 },
    { containerPort: 80, hostPort: -1 },
  ]);
});

test('a patch goes as it was typed, and what ours repeat of it means the same', async ({ folder }) => {
  const patch = '  kind: ClusterConfiguration\n  apiServer: {extraVolumes: [{mountPath: /a, readOnly: yes}]}\n';
  const { kubeadmConfigPatches, nodes } = await toldToKind(await folder(), `---\n${patch}`);
  assert.deepEqual(kubeadmConfigPatches, [patch]);
  assert.deepEqual(JSON.parse(nodes[0].kubeadmConfigPatches[0]).apiServer.extraVolumes[0], {
    mountPath: '/a',
    readOnly: true,
  });
});

test('a null beside the Cluster is a key left out, and in a patch it stays to delete', async ({ folder }) => {
  const patch = 'kind: ClusterConfiguration\ndns: null\n';
  const beside = 'kind: ClusterConfiguration\napiServer:\ndns: ~\netcd: {local: null, a: 1.10, b: "null", c: yes}\n';
  const told = await toldToKind(await folder(), `kubeadmConfigPatches: [${JSON.stringify(patch)}]\n---\n${beside}`);
  assert.deepEqual(told.kubeadmConfigPatches, [
    patch,
    'kind: ClusterConfiguration\netcd: { a: 1.10, b: "null", c: yes }\n',
  ]);
});

const REFUSED: Record<string, [text: string, message: string]> = {
  'broken YAML': [`${HEAD}nodes:\n\t- role: worker\n`, ':4: not YAML or JSON: Tabs'],
  'a repeated key': [`${HEAD}name: a\nname: b\n`, ':4: not YAML or JSON: Map keys must be unique'],
  'a misspelt field': [`${HEAD}featuregates: {}\n`, ':3: featuregates: unknown field; the nearest is featureGates'],
  'a gate that is not a boolean': [`${HEAD}featureGates:\n  A: maybe\n`, ':4: featureGates.A:'],
  'a port that is no number': [
    `${HEAD}networking:\n  apiServerPort: 80a\n`,
    ':4: networking.apiServerPort: expected a whole',
  ],
  'a misspelt field of a mount': [
    `${HEAD}nodes:\n- extraMounts:\n  - {hostPath: /, containerPath: /a, readonly: true}\n`,
    ':5: nodes.0.extraMounts.0.readonly: unknown field; the nearest is readOnly',
  ],
  'two clusters': [`${HEAD}---\n${HEAD}`, ':4: a second Cluster'],
  'another kind of document': [`${HEAD}---\nkind: Pod\n`, ':4: expected kind: Cluster'],
  'plain text': ['hello\n', ':1: expected kind: Cluster'],
  'an empty file': ['', ':1: expected a document with kind: Cluster'],
  'two control planes': [`${HEAD}nodes:\n- role: control-plane\n- {}\n`, ':4: nodes: only one control-plane'],
  "a node's image": [`${HEAD}nodes:\n- role: worker\n  image: x\n`, ':5: nodes.0.image: choose the image with --image'],
  'kube-proxy': [`${HEAD}networking:\n  kubeProxyMode: ipvs\n`, ':4: networking.kubeProxyMode: expected iptables, nft'],
  'a broken patch': [`${HEAD}kubeadmConfigPatches:\n- "a: ["\n`, ':4: kubeadmConfigPatches.0: patch:1: not YAML'],
  'a mount of nothing': [
    `${HEAD}nodes:\n- extraMounts:\n  - {hostPath: /no/such, containerPath: /a}\n`,
    ':5: nodes.0.extraMounts.0.hostPath: /no/such does not exist',
  ],
};

for (const [what, [text, message]] of Object.entries(REFUSED)) {
  test(`names the file, line and cause for ${what}`, async ({ folder }) => {
    const file = join(await folder(), 'kind.yaml');
    await writeFile(file, text);
    const error = await failureOf(() => readUserConfig(file));
    assert.ok(error instanceof UsageError);
    assert.ok(error.message.startsWith(file + message), error.message);
  });
}

test.run();
