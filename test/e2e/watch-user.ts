// A user's test: it knows the harness only by its variables. It ends while its pod is still terminating.
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { useServices } from './watch-services.ts';

const { KUBECONFIG, KUBE_TEARDOWN, KUBE_TEARDOWN_ENGINE, KUBE_TEARDOWN_WORKLOAD_IMAGE } = process.env;
const PATIENTLY = { retries: 240, factor: 1, minTimeout: 500 };
const config = new KubeConfig();
config.loadFromFile(KUBECONFIG!);
const api = config.makeApiClient(CoreV1Api);
const pod = { name: 'theirs', namespace: 'default' };
const containers = [{ name: 'main', image: KUBE_TEARDOWN_WORKLOAD_IMAGE, command: ['sleep', '3600'] }];

await execa(KUBE_TEARDOWN!, ['mark', 'services']);
await useServices(api);

await execa(KUBE_TEARDOWN!, ['mark', 'start']);
const body = { metadata: pod, spec: { containers, terminationGracePeriodSeconds: 3 } };
await pRetry(() => api.createNamespacedPod({ namespace: pod.namespace, body }), PATIENTLY);
const node = await pRetry(async () => {
  const { status, spec } = await api.readNamespacedPod(pod);
  if (status?.phase !== 'Running') throw new Error(`The pod is ${status?.phase}`);
  return spec!.nodeName!;
}, PATIENTLY);
await execa(KUBE_TEARDOWN!, ['fault', 'pause-kubelet', node, '--for', '1s'], { stdio: 'inherit' });
await execa(KUBE_TEARDOWN!, ['mark', 'stop']);
await api.deleteNamespacedPod(pod);
await execa(KUBE_TEARDOWN_ENGINE!, ['exec', node, 'systemctl', 'restart', 'kubelet']);
console.log('their own output');
