import type { Daemon } from '../../history/events.ts';
import { POD_LOGS } from '../paths.ts';
import { RUNTIME_DAEMON } from '../runtimes/installed.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { monotonicMs } from '../spool-format.ts';
import type { LiveContainer } from './containers.ts';
import { namesIn, processIds, readText } from './files.ts';
import { parseStat } from './process-stat.ts';

export const SERVICES: readonly Daemon[] = ['kubelet', RUNTIME_DAEMON];
export const STATIC_PODS: readonly Daemon[] = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd'];

/** How long a process that is no service is taken to remain so, which is far less than pids take to wrap. */
const RULED_OUT_MS = 5000;
const SYSTEMD_PID = 1;

export function daemonFinder(
  runtime: Runtime,
  containers: () => LiveContainer[],
  logs = POD_LOGS,
): (daemon: Daemon) => number | undefined {
  const ruledOut = new Set<number>();
  let since = 0;

  function findService(command: string) {
    if (monotonicMs() - since > RULED_OUT_MS) {
      since = monotonicMs();
      ruledOut.clear();
    }
    return processIds().find((pid) => {
      if (ruledOut.has(pid)) return false;
      const stat = parseStat(readText(`/proc/${pid}/stat`));
      // Until it runs the unit's program, systemd's child goes by `systemd`, `(kubelet)` or a descriptor's number.
      if (stat?.parent !== SYSTEMD_PID || runtime.helpers.test(stat.command)) ruledOut.add(pid);
      return stat?.parent === SYSTEMD_PID && stat.command === command && stat.state !== 'down';
    });
  }

  /** The kubelet's folder of logs names a pod on any runtime. Not every runtime's annotations do. */
  const isPodOf = (daemon: Daemon, uid: string) =>
    namesIn(logs).some((name) => name.startsWith(`kube-system_${daemon}-`) && name.endsWith(`_${uid}`));
  const findStaticPod = (daemon: Daemon) =>
    containers().find(({ bundle }) => bundle.name === daemon && isPodOf(daemon, bundle.pod));

  return (daemon) =>
    SERVICES.includes(daemon)
      ? findService(daemon === RUNTIME_DAEMON ? runtime.name : daemon)
      : findStaticPod(daemon)?.firstPid;
}
