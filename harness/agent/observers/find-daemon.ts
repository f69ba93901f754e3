import type { Daemon } from '../../history/events.ts';
import { monotonicMs } from '../spool-format.ts';
import type { LiveContainer } from './containers.ts';
import { processIds, readText } from './files.ts';
import { parseStat } from './process-stat.ts';

export const SERVICES: readonly Daemon[] = ['kubelet', 'containerd'];
export const STATIC_PODS: readonly Daemon[] = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd'];

/** How long a process that is no service is taken to remain so, which is far less than pids take to wrap. */
const RULED_OUT_MS = 5000;
const SYSTEMD_PID = 1;

export function daemonFinder(containers: () => LiveContainer[]): (daemon: Daemon) => number | undefined {
  const ruledOut = new Set<number>();
  let since = 0;

  function findService(daemon: Daemon) {
    if (monotonicMs() - since > RULED_OUT_MS) {
      since = monotonicMs();
      ruledOut.clear();
    }
    return processIds().find((pid) => {
      if (ruledOut.has(pid)) return false;
      const stat = parseStat(readText(`/proc/${pid}/stat`));
      // Until it runs the unit's program, systemd's child goes by `systemd`, `(kubelet)` or a descriptor's number.
      if (stat?.parent !== SYSTEMD_PID || stat.command === 'containerd-shim') ruledOut.add(pid);
      return stat?.parent === SYSTEMD_PID && stat.command === daemon && stat.state !== 'down';
    });
  }

  const findStaticPod = (daemon: Daemon) =>
    containers().find(({ bundle }) => bundle.name === daemon && bundle.podName.startsWith(`kube-system/${daemon}-`));

  return (daemon) => (SERVICES.includes(daemon) ? findService(daemon) : findStaticPod(daemon)?.firstPid);
}
