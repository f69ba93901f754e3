import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readUserConfig } from '../../harness/input/kind-config.ts';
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
    assert.deepEqual(config.kubeadmConfigPatches, ['{"kind":"KubeletConfiguration","maxPods":9}']);
  });
}

const REFUSED: Record<string, [text: string, message: string]> = {
  'broken YAML': [`${HEAD}nodes:\n\t- role: worker\n`, ':4: Tabs'],
  'a repeated key': [`${HEAD}name: a\nname: b\n`, ':4: Map keys must be unique'],
  'a misspelt field': [`${HEAD}featuregates: {}\n`, ':3: featuregates: unknown field; the nearest is featureGates'],
  'a gate that is not a boolean': [`${HEAD}featureGates:\n  A: maybe\n`, ':4: featureGates.A:'],
  'two clusters': [`${HEAD}---\n${HEAD}`, ':4: a second Cluster'],
  'another kind of document': [`${HEAD}---\nkind: Pod\n`, ':4: expected kind: Cluster'],
  'plain text': ['hello\n', ':1: expected kind: Cluster'],
  'an empty file': ['', ':1: expected a document with kind: Cluster'],
  'two control planes': [`${HEAD}nodes:\n- role: control-plane\n- {}\n`, ':4: nodes: only one control-plane'],
  "a node's image": [`${HEAD}nodes:\n- role: worker\n  image: x\n`, ':5: nodes.0.image: choose the image with --image'],
  'kube-proxy': [`${HEAD}networking:\n  kubeProxyMode: ipvs\n`, ':4: networking.kubeProxyMode: these clusters have no'],
  'a broken patch': [`${HEAD}kubeadmConfigPatches:\n- "a: ["\n`, ':4: kubeadmConfigPatches.0: the patch is not YAML'],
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
