// Shows on a real cluster that no-upward-drift fires on a leak, and on nothing else. It soaks with no faults while a pod
// on one worker opens connections to its kubelet and never closes them. The other nodes are the control.
// Usage: prove-drift.ts DIR [flags of soak]
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { readResults } from '../harness/input/read-results.ts';
import { connect } from '../harness/live/cluster/api.ts';
import { packageRoot } from '../harness/package.ts';

/** The warm-up, the shortest series and its confirmations take 55 minutes. */
const SOAK = ['--faults', 'none', '--duration', '70m'];
const KUBELET_HEALTH_PORT = 10248;
/** Four a minute, and 400 at most. Each asks again every half minute, or the kubelet might close it as idle. */
const LEAK = `trap 'exit 0' TERM
for i in $(seq 400); do
  while printf 'GET /healthz HTTP/1.1\\r\\nHost: kubelet\\r\\n\\r\\n'; do sleep 30; done | nc 127.0.0.1 ${KUBELET_HEALTH_PORT} >/dev/null &
  sleep 15 & wait $!
done
wait`;

const [out, ...flags] = process.argv.slice(2);
if (!out || out.startsWith('-')) throw new Error('Usage: prove-drift.ts DIR [flags of soak]');
const cli = join(packageRoot, 'dist/harness/cli/main.js');
// The soak gets a terminal's signal too, and has its cluster to remove.
process.on('SIGINT', () => {});
const soak = execa('node', [cli, 'soak', ...SOAK, ...flags, '--out', out], { stdio: 'inherit', reject: false });
const leaking = await startLeak(join(out, 'kubeconfig'));
await soak;

const { results } = await readResults(out);
const drifts = results.flatMap(({ violations }) =>
  violations.filter(({ invariant }) => invariant === 'no-upward-drift'),
);
const isTheLeak = ({ clause, objects, count }: (typeof drifts)[number]) =>
  clause === 'descriptors' && count === 1 && objects.join() === `node/${leaking}`;
const [fired, others] = [drifts.some(isTheLeak), drifts.filter((each) => !isTheLeak(each))];
console.log(
  `no-upward-drift ${fired ? 'fired' : 'did NOT fire'} on the leak in the kubelet of ${leaking ?? 'no node'}`,
);
for (const { message, objects } of others) console.log(`It also fired, on ${objects.join(' and ')}: ${message}`);
process.exitCode = fired && others.length === 0 ? 0 : 1;

/** Gives the worker, once the soak has a pod whose image it can borrow. */
async function startLeak(kubeconfig: string): Promise<string | undefined> {
  for (; soak.exitCode === null && soak.signalCode === null; await sleep(2000)) {
    if (!existsSync(kubeconfig)) continue;
    const api = await connect(kubeconfig);
    try {
      const { items } = await api.core.listPodForAllNamespaces();
      const { spec } = items.find((pod) => pod.metadata?.namespace?.startsWith('soak-') && pod.spec?.nodeName) ?? {};
      if (!spec) continue;
      const container = {
        name: 'leak',
        image: spec.containers[0]!.image,
        imagePullPolicy: 'Never',
        command: ['sh', '-c', LEAK],
      };
      const body = {
        metadata: { name: 'leak' },
        spec: { nodeName: spec.nodeName, hostNetwork: true, containers: [container] },
      };
      await api.core.createNamespacedPod({ namespace: 'default', body });
      return spec.nodeName;
    } catch (error) {
      console.error('The leak has not begun, and is tried again:', error);
    } finally {
      api.close();
    }
  }
  return undefined;
}
