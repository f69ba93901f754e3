import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { Directory } from '../../../harness/agent/calls/cri/directory.ts';
import { METHODS } from '../../../harness/agent/calls/cri/methods.ts';
import { field } from '../../../harness/agent/calls/grpc/protobuf.ts';
import { hostPortRules } from '../../../harness/agent/observers/host-ports.ts';
import { criO } from '../../../harness/agent/runtimes/cri-o.ts';
import { suite } from '../../support/test.ts';

const test = suite('host-port rules');
const UID = '01234567-0123-0123-0123-0123456789ab';
const SANDBOX = 'f'.repeat(64);

const RULES = {
  portmap: `-A CNI-HOSTPORT-DNAT -p tcp -m comment --comment "dnat name: \\"pods\\" id: \\"${SANDBOX}\\"" -m multiport --dports 8080 -j CNI-DN-1`,
  "CRI-O's iptables": `-A KUBE-HOSTPORTS -p tcp -m comment --comment "k8s_web_default_${UID}_0 hostport 8080" -m tcp --dport 8080 -j KUBE-HP-A`,
  "CRI-O's nftables": `\t\telements = { tcp . 8080 comment "34DZB4RWAE2RD2I7" : 10.244.1.2 . 80,`,
};
const OTHERS = `-A POSTROUTING -m comment --comment "id: ${SANDBOX}" -j CNI-1\n-A CNI-HOSTPORT-DNAT -p tcp --dport 9090 -j CNI-DN-2`;

for (const [writer, rule] of Object.entries(RULES)) {
  test(`a rule of ${writer} is looked for once its pod has no sandbox, until it has gone`, async () => {
    let [now, listings, listed] = [0, 0, `${OTHERS}\n${rule}`];
    const list = () => (listings++, Promise.resolve(listed));
    const rules = hostPortRules(criO, list, () => now);
    const leftAt = async (seconds: number, hasSandbox = false) => {
      now = seconds * 1000;
      rules.left(() => hasSandbox);
      await setImmediate();
      return [rules.left(() => hasSandbox).map(({ id }) => id), listings];
    };
    rules.watch(UID);
    rules.noteSandbox(UID, SANDBOX);
    assert.deepEqual(await leftAt(0, true), [[], 0]);
    assert.deepEqual(await leftAt(1), [[`${UID}/8080`], 1]);
    listed = OTHERS;
    assert.deepEqual(await leftAt(10), [[`${UID}/8080`], 1]);
    assert.deepEqual(await leftAt(11), [[], 2]);
    assert.deepEqual(await leftAt(60), [[], 2]);
  });
}

test("a container's own port is no host port", () => {
  const asks = (...port: Buffer[]) =>
    METHODS.get('RunPodSandbox')!.subject(field(1, field(5, Buffer.concat(port))), new Directory()).hostPorts;
  assert.deepEqual([asks(field(2, 80)), asks(field(2, 80), field(3, 8080))], [undefined, true]);
});

test.run();
