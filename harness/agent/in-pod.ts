// The agent as a DaemonSet's pod, in a cluster that the harness did not make. It runs in the node's mount namespace,
// so it has no copy of any mount to keep busy. It writes only to its pod's memory, and has no call that acts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveControl } from './control.ts';
import { daemonFinder } from './observers/find-daemon.ts';
import { findKubeletRoot } from './observers/kubelet-root.ts';
import { parseMountTable } from './observers/mount-table.ts';
import { flagOf } from './observers/sources.ts';
import { startObservers } from './observers/start.ts';
import { CONTROL_SOCKET, SPOOL_FOLDER } from './paths.ts';
import { installedRuntime } from './runtimes/installed.ts';
import { hostBootId, monotonicMs } from './spool-format.ts';
import { readPage } from './spool-pages.ts';
import { Spool } from './spool.ts';
import { stateIn } from './state.ts';

/** 16 MiB, which counts towards the pod's memory. */
const SPOOL_LIMITS = { segmentBytes: 256 << 10, segments: 64 };
const LOOK_FOR_HARNESS_MS = 1000;
/** In /proc/PID/stat, counted from after the command. */
const START_TIME_FIELD = 19;

/** `exchange` leads to the pod's own volume. */
export async function runInPod(exchange: string, { POD_UID = '', STOP_AFTER_SECONDS } = process.env): Promise<void> {
  const state = <Value>(name: string) => stateIn<Value>(join(exchange, 'state', `${name}.json`));
  const started = state<true>('started');
  const folder = join(exchange, SPOOL_FOLDER);
  const spool = new Spool(folder, started.load() ? 'restart' : 'boot', SPOOL_LIMITS);
  started.save(true);

  const kubelet = daemonFinder(installedRuntime(), () => [])('kubelet');
  const mountPoints = parseMountTable(readFileSync('/proc/self/mountinfo', 'utf8')).map(({ path }) => path);
  findKubeletRoot(mountPoints, POD_UID, kubelet === undefined ? undefined : flagOf(kubelet, 'root-dir'));
  const { census } = startObservers(spool, { state });

  const boot = nodeBoot();
  let readAt = monotonicMs();
  await serveControl(join(exchange, CONTROL_SOCKET), {
    census,
    read({ from }) {
      readAt = monotonicMs();
      return { ...readPage(folder, from), now: monotonicMs(), boot };
    },
  });

  process.on('SIGTERM', () => process.exit(0));
  setInterval(() => {
    if (!(monotonicMs() - readAt > Number(STOP_AFTER_SECONDS) * 1000)) return;
    console.error(`Stopping, as no harness has asked for ${STOP_AFTER_SECONDS} s. Run kube-teardown clean.`);
    process.exit(0);
  }, LOOK_FOR_HARNESS_MS);
}

/** A node that is itself a container keeps its kernel's boot id, and gets a new init. */
function nodeBoot(): string {
  const stat = readFileSync('/proc/1/stat', 'utf8');
  return `${hostBootId()}/${stat.slice(stat.lastIndexOf(')') + 2).split(' ')[START_TIME_FIELD]}`;
}
