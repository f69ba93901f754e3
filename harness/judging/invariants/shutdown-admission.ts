// A node that is shutting down admits no more pods. Part of pod-runs-or-ends.
// https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#graceful-node-shutdown
import { SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { podLabel } from '../world/queries.ts';
import type { KubeletProcess } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { seconds, type Listeners } from './invariant.ts';
import type { Suspicions } from './suspicions.ts';

/** A shutdown that is called off shows only in the node's becoming Ready again. */
const WORD_OF_REPRIEVE = STATUS_PERIOD + API_LAG;

export function followShutdowns(world: World, suspicions: Suspicions): Listeners {
  const shutdowns = new WeakMap<KubeletProcess, { t: number; isShown: boolean }>();
  return {
    log({ t, node: name, line }) {
      if (!line.includes('Shutdown manager processing shutdown')) return;
      const { kubelet, record } = world.node(name);
      shutdowns.set(kubelet, { t, isShown: record?.ready === false });
    },
    node({ record: { name, ready } }) {
      const { kubelet } = world.node(name);
      const shutdown = shutdowns.get(kubelet);
      if (shutdown && !ready) shutdown.isShown = true;
      else if (shutdown?.isShown) shutdowns.delete(kubelet);
    },
    call({ t, node, method, stage, pod: uid = '' }) {
      if (method !== 'RunPodSandbox' || stage !== 'begin') return;
      const [pod, { kubelet }] = [world.pods.get(uid), world.node(node)];
      const shutdown = shutdowns.get(kubelet);
      if (!shutdown?.isShown || !pod?.record || pod.record.mirrorOf !== undefined) return;
      if (world.conditions.until('observer-blind') > shutdown.t) return;
      const lastsMs = (kubelet.config?.shutdownGracePeriods ?? []).reduce(
        (sum, each) => sum + each.seconds * SECOND,
        0,
      );
      const { boundAt } = pod.progress;
      if (boundAt <= shutdown.t + API_LAG || boundAt > t || t > shutdown.t + lastsMs) return;
      const message = `${podLabel(pod)} came ${seconds(boundAt - shutdown.t)} into the shutdown of ${node}, and was given a sandbox`;
      const finding = { clause: 'admitted-in-shutdown', subject: { pods: [pod] }, message };
      suspicions.add(() => shutdowns.get(kubelet) === shutdown && finding, WORD_OF_REPRIEVE);
    },
  };
}
