// Gives no-upward-drift a leak to find, in a soak that is under way. A pod opens connections to its node's kubelet, and
// never closes them. The node is the last worker, whose daemons a soak with three or more does not restart.
// Usage: leak-descriptors.ts DIR
import { join } from 'node:path';
import { connect } from '../harness/live/cluster/api.ts';

const KUBELET_HEALTH_PORT = 10248;
/** Four a minute, and 400 at most. Each asks again every half minute, or the kubelet might close it as idle. */
const LEAK = `trap 'exit 0' TERM
for i in $(seq 400); do
  while printf 'GET /healthz HTTP/1.1\\r\\nHost: kubelet\\r\\n\\r\\n'; do sleep 30; done | nc 127.0.0.1 ${KUBELET_HEALTH_PORT} >/dev/null &
  sleep 15 & wait $!
done
wait`;

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Usage: leak-descriptors.ts DIR');
const api = await connect(join(folder, 'kubeconfig'));
try {
  const [nodes, pods] = await Promise.all([api.core.listNode(), api.core.listPodForAllNamespaces()]);
  const nodeName = nodes.items.at(-1)!.metadata!.name!;
  const image = pods.items.find(({ metadata }) => metadata?.namespace?.startsWith('soak-'))?.spec?.containers[0]?.image;
  if (!image) throw new Error('The soak has no pod just now, whose image the leak could use. Try again.');
  const containers = [{ name: 'leak', image, imagePullPolicy: 'Never', command: ['sh', '-c', LEAK] }];
  const body = { metadata: { name: 'leak' }, spec: { nodeName, hostNetwork: true, containers } };
  await api.core.createNamespacedPod({ namespace: 'default', body });
  console.log(`The kubelet of ${nodeName} now loses four descriptors a minute.`);
} finally {
  api.close();
}
