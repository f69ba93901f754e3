// The part of a user's test that needs Services, DNS and the default StorageClass, and that checks the seal around them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import type { CoreV1Api, V1Pod } from '@kubernetes/client-node';
import { execa } from 'execa';
import pRetry from 'p-retry';

const { KUBE_TEARDOWN, KUBE_TEARDOWN_ENGINE, KUBE_TEARDOWN_WORKLOAD_IMAGE: image } = process.env;
const namespace = 'default';
const IDLE = 'trap exit TERM; sleep 3600 & wait';
/** In the ranges of Services and of pods, and given to none. The last is in the worker's own. */
const UNUSED = ['10.96.255.254', '10.244.255.1', '10.244.3.254'];
/** It comes after the seal, and drops what it counts, so nothing leaves even if the seal is broken. */
const COUNT_LEAKS = `gateway=$(ip -4 route show default | cut -d' ' -f3)
nft "table inet leaks { chain out {
  type filter hook postrouting priority 250
  oifname eth0 rt ip nexthop $gateway ct direction original counter drop
}; }"`;

const patiently = <T>(attempt: () => Promise<T>) => pRetry(attempt, { retries: 240, factor: 1, minTimeout: 250 });
const onNode = async (node: string, script: string) =>
  (await execa(KUBE_TEARDOWN_ENGINE!, ['exec', node, 'sh', '-c', script])).stdout;

export async function useServices(api: CoreV1Api): Promise<void> {
  const nodes = (await api.listNode()).items;
  const [controlPlane, worker] = nodes.map(({ metadata }) => metadata!.name!) as [string, string];
  const kubectl = ['exec', controlPlane, 'kubectl', '--kubeconfig=/etc/kubernetes/admin.conf'];
  const inPod = async (pod: string, script: string) =>
    (await execa(KUBE_TEARDOWN_ENGINE!, [...kubectl, 'exec', pod, '--', 'sh', '-c', script])).stdout;
  const fetchPage = () => inPod('client', 'timeout 2 wget -qO- http://server.default');

  for (const { spec, status } of await startPods(api, controlPlane)) {
    const range = nodes.find(({ metadata }) => metadata!.name === spec!.nodeName)!.spec!.podCIDR;
    assert.equal(status!.podIP!.replace(/\d+$/, '0/24'), range);
  }
  assert.equal(await patiently(fetchPage), 'served');
  await inPod('server', 'timeout 5 nc kubernetes.default 443 </dev/null');

  const leaks = async (node: string) =>
    Number(/packets (\d+)/.exec(await onNode(node, 'nft list table inet leaks'))![1]);
  const probe = `for address in ${UNUSED.join(' ')}; do timeout 1 nc $address 80 </dev/null & done; wait`;
  await Promise.all([onNode(controlPlane, COUNT_LEAKS), onNode(worker, COUNT_LEAKS)]);
  const [lookUp] = await Promise.all([
    inPod('server', `nslookup outside.invalid 2>&1; ${probe}`),
    onNode(worker, `getent hosts outside.invalid; timeout 1 bash -c ': </dev/tcp/${UNUSED[0]}/80'; true`),
    inPod('client', probe),
  ]);
  assert.match(lookUp, /NXDOMAIN/);
  assert.deepEqual(await Promise.all([leaks(controlPlane), leaks(worker)]), [0, 0]);
  await onNode(worker, `nft insert rule inet seal out ip daddr ${UNUSED[0]} accept`);
  await inPod('server', probe);
  assert.ok((await leaks(worker)) > 0, 'a hole in the seal went unnoticed');

  const partition = execa(KUBE_TEARDOWN!, ['fault', 'partition', worker, '--for', '2m'], { reject: false });
  await once(partition.stdout, 'data');
  const address = (await api.readNamespacedPod({ namespace, name: 'server' })).status!.podIP;
  assert.equal(await inPod('client', `timeout 1 wget -qO- http://${address}:8080 || echo cut`), 'cut');
  partition.kill();
  assert.equal(await patiently(fetchPage), 'served');

  for (const name of ['server', 'client']) await api.deleteNamespacedPod({ namespace, name });
  await api.deleteNamespacedPersistentVolumeClaim({ namespace, name: 'pages' });
  await patiently(async () => assert.deepEqual((await api.listPersistentVolume()).items, []));
  assert.equal(await onNode(worker, 'ls /var/lib/kube-teardown-volumes'), '');
}

/** A web server that is not root, on the worker, with its page on a claim that names no class. And a client. */
async function startPods(api: CoreV1Api, clientNode: string): Promise<V1Pod[]> {
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } };
  await api.createNamespacedPersistentVolumeClaim({ namespace, body: { metadata: { name: 'pages' }, spec: claim } });
  const labels = { app: 'server' };
  const service = { selector: labels, ports: [{ port: 80, targetPort: 8080 }] };
  await api.createNamespacedService({ namespace, body: { metadata: { name: 'server' }, spec: service } });
  const running = (script: string) => ({ name: 'main', image, command: ['sh', '-c', script] });
  const serve = running(`echo served >/pages/index.html && httpd -p 8080 -h /pages; ${IDLE}`);
  const server = {
    securityContext: { runAsUser: 1000 },
    containers: [{ ...serve, volumeMounts: [{ name: 'pages', mountPath: '/pages' }] }],
    volumes: [{ name: 'pages', persistentVolumeClaim: { claimName: 'pages' } }],
  };
  const pods = [
    { metadata: { name: 'server', labels }, spec: server },
    { metadata: { name: 'client' }, spec: { nodeName: clientNode, containers: [running(IDLE)] } },
  ];
  return Promise.all(
    pods.map(async (body) => {
      await api.createNamespacedPod({ namespace, body });
      return patiently(async () => {
        const pod = await api.readNamespacedPod({ namespace, name: body.metadata.name });
        assert.equal(pod.status?.phase, 'Running');
        return pod;
      });
    }),
  );
}
