// Which containerd a built node runs. The image has Debian 12's 1.6, and version 2 is mounted over it.
import { join } from 'node:path';
import { EnvironmentError, messageOf, UsageError } from '../../../../errors.ts';
import { atLeast } from '../../../../judging/kubernetes/version.ts';
import { cached } from '../host/cache.ts';
import { goArchitecture } from '../host/facts.ts';
import { extractFromDebian, NEXT_DEBIAN } from '../host/packages.ts';
import type { ProgressMonitor } from '../../types.ts';
import { PAUSE_IMAGE } from './programs.ts';

export const BUILT_RUNTIMES = ['containerd-1', 'containerd-2'] as const;
export type BuiltRuntime = (typeof BUILT_RUNTIMES)[number];

/** The first release that containerd's RELEASES.md lists version 2 for. */
const FIRST_WITH_CONTAINERD_2 = '1.30';
/** An older kubelet speaks only CRI v1alpha2, which containerd 2 has dropped. */
const FIRST_WITH_CRI_V1 = '1.23';
export const CONTAINERD_PROGRAMS = ['containerd', 'containerd-shim-runc-v2', 'ctr'];

export const usualRuntime = (kubelet: string): BuiltRuntime =>
  atLeast(kubelet, FIRST_WITH_CONTAINERD_2) ? 'containerd-2' : 'containerd-1';

export const canServe = (runtime: BuiltRuntime | undefined, kubelet: string): boolean =>
  runtime !== 'containerd-2' || atLeast(kubelet, FIRST_WITH_CRI_V1);

export function checkRuntime(runtime: BuiltRuntime | undefined, kubelet: string): void {
  if (canServe(runtime, kubelet)) return;
  throw new UsageError(
    `--runtime ${runtime} needs Kubernetes ${FIRST_WITH_CRI_V1} or later: the kubelet of ${kubelet} speaks only a CRI that it has dropped`,
  );
}

/** By name, the programs that take the place of the image's own. */
export async function ensureContainerd(
  runtime: BuiltRuntime,
  monitor: ProgressMonitor,
): Promise<Record<string, string>> {
  if (runtime === 'containerd-1') return {};
  const folder = await cached(runtime, goArchitecture(), monitor, async (folder) => {
    monitor.progress('Fetching containerd 2 from Debian (once)');
    const wanted = { suite: NEXT_DEBIAN, name: 'containerd', programs: CONTAINERD_PROGRAMS };
    await extractFromDebian(wanted, folder, monitor.signal).catch((error: unknown) => {
      monitor.signal.throwIfAborted();
      throw new EnvironmentError(`${messageOf(error)}\nTo do without containerd 2, pass --runtime containerd-1.`);
    });
  });
  return Object.fromEntries(CONTAINERD_PROGRAMS.map((name) => [name, join(folder, name)]));
}

/**
 * In the format that both versions read, and that users' patches for kind are written in. kind gives the kubelet the
 * systemd cgroup driver from 1.24 on, and the runtime must agree.
 */
export const containerdConfig = (version: string): string => `version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${PAUSE_IMAGE}"
  restrict_oom_score_adj = true
  tolerate_missing_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "/opt/cni/bin"
[plugins."io.containerd.grpc.v1.cri".containerd]
  snapshotter = "overlayfs"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = ${atLeast(version, '1.24')}
`;
