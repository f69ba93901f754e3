import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { firewallRules, MOST } from '../../../harness/agent/observers/firewall-rules.ts';
import { criO } from '../../../harness/agent/runtimes/cri-o.ts';
import { suite } from '../../support/test.ts';

const test = suite('firewall rules');
const UID = '01234567-0123-0123-0123-0123456789ab';
const SANDBOX = 'f'.repeat(64);

const nft = (table: string, block: string, rule: string) => `table ${table} {\n\t${block} {\n\t\t${rule}\n\t}\n}`;
const masquerade = (id: string, chain = 'CNI-1') =>
  `-A ${chain} ! -d 224.0.0.0/4 -m comment --comment "name: \\"pods\\" id: \\"${id}\\"" -j MASQUERADE`;
const numbered = (count: number) => Array.from({ length: count }, (_, n) => `e${n}e`.padEnd(64, 'a'));

const RULES = {
  'CNI-1': masquerade(SANDBOX),
  masq_checks: nft('inet cni', 'chain masq_checks', `masquerade comment "id: ${SANDBOX.slice(0, 40)}"`),
  'CNI-HOSTPORT-DNAT:8080': `-A CNI-HOSTPORT-DNAT -p tcp -m comment --comment "id: ${SANDBOX}" -m multiport --dports 8080 -j CNI-DN-1`,
  'KUBE-HOSTPORTS:8080': `-A KUBE-HOSTPORTS -p tcp -m comment --comment "k8s_web_default_${UID}_0 hostport 8080" -m tcp --dport 8080 -j KUBE-HP-A`,
  'hostports:8080': nft(
    'ip crio-hostports',
    'map hostports',
    'elements = { tcp . 8080 comment "34DZB4RWAE2RD2I7" : 10.244.1.2 . 80 }',
  ),
};
const OTHERS = [
  masquerade('e'.repeat(64), 'CNI-2'),
  `-A KUBE-SERVICES -p tcp -m comment --comment "default/s-${UID} cluster IP" -m tcp --dport 80 -j KUBE-SVC-A`,
  nft('ip nat', 'chain KUBE-SEP-A', `comment "default/s-${UID}"`),
  nft('ip kube-proxy', 'map service-ips', `elements = { 10.96.0.9 . tcp . 80 : goto service-A-default/s-${UID}/tcp/ }`),
].join('\n');

function nodeWith(listed: string) {
  let now = 0;
  const node = { listed, listings: 0, running: new Set<string>() };
  const list = () => (node.listings++, Promise.resolve(node.listed));
  const rules = firewallRules(criO, list, () => now);
  const left = () => rules.left((pod) => node.running.has(pod)).map(({ id }) => id);
  const leftAt = async (seconds: number): Promise<[string[], number]> => {
    now = seconds * 1000;
    left();
    await setImmediate();
    return [left(), node.listings];
  };
  return { node, rules, left, leftAt };
}

for (const [place, rule] of Object.entries(RULES)) {
  test(`a rule in ${place} is looked for once its pod has no sandbox, until it has gone`, async () => {
    const { node, rules, leftAt } = nodeWith(`${OTHERS}\n${rule}`);
    rules.noteSandbox(UID, SANDBOX);
    node.running.add(UID);
    assert.deepEqual(await leftAt(0), [[], 0]);
    node.running.clear();
    assert.deepEqual(await leftAt(1), [[`${UID}/${place}`], 1]);
    node.listed = OTHERS;
    assert.deepEqual(await leftAt(15), [[`${UID}/${place}`], 1]);
    assert.deepEqual(await leftAt(16), [[], 2]);
    assert.deepEqual(await leftAt(60), [[], 2]);
  });
}

test('pods that end within 15 s share a listing, and hold nothing while they wait for it', async () => {
  const { rules, leftAt } = nodeWith(OTHERS);
  for (const [second, id] of numbered(15).entries()) {
    rules.noteSandbox(id, id);
    assert.deepEqual(await leftAt(second), [[], 1]);
  }
  assert.deepEqual(await leftAt(15), [[], 2]);
  assert.deepEqual(await leftAt(60), [[], 2]);
});

test("a gone pod's rules are known by the time that its sandbox goes", async () => {
  const { rules, left } = nodeWith(masquerade(SANDBOX));
  rules.noteSandbox(UID, SANDBOX);
  const [hasSandbox, hasFolder] = [() => true, () => false];
  rules.left(hasSandbox, hasFolder);
  await setImmediate();
  assert.deepEqual(rules.left(hasSandbox, hasFolder), []);
  assert.deepEqual(left(), [`${UID}/CNI-1`]);
});

test('a listing says nothing of a pod that got a sandbox meanwhile, and its earlier ones are remembered', async () => {
  const { rules, left, leftAt } = nodeWith(masquerade(SANDBOX));
  rules.noteSandbox(UID, SANDBOX);
  left();
  rules.noteSandbox(UID, 'd'.repeat(64));
  assert.deepEqual(await leftAt(1), [[], 1]);
  assert.deepEqual(await leftAt(15), [[`${UID}/CNI-1`], 2]);
});

test("a sandbox that proves to be another pod's, or a short uid, convicts nobody", async () => {
  const { node, rules, leftAt } = nodeWith(masquerade(SANDBOX));
  rules.noteSandbox('pods', SANDBOX);
  rules.noteSandbox(UID, SANDBOX);
  node.running.add(UID);
  assert.deepEqual(await leftAt(0), [[], 1]);
});

test('only so many pods, rules and sandboxes are kept', async () => {
  const keptOf = async (count: number, pod: (id: string) => string, named: string[]) => {
    const { rules, leftAt } = nodeWith(named.map((id, n) => masquerade(id, `CNI-${n}`)).join('\n'));
    for (const id of numbered(count)) rules.noteSandbox(pod(id), id);
    return (await leftAt(0))[0].length;
  };
  assert.equal(await keptOf(MOST.pods + 1, (id) => id, numbered(MOST.pods + 1)), MOST.pods);
  assert.equal(await keptOf(MOST.rules + 1, () => UID, numbered(MOST.rules + 1)), MOST.rules);
  assert.equal(await keptOf(MOST.sandboxes + 1, () => UID, numbered(2)), 1);
});

test.run();
