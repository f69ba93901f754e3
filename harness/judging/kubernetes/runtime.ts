// A container runtime, as a Node's status names it.

export const RUNTIME_NAMES = ['containerd', 'cri-o'] as const;

export interface RuntimeVersion {
  name: string;
  /** Absent for a build that does not say. */
  version?: string;
}

/** Reads such as `containerd://2.1.9+ds1`, `containerd://1.7.23-k3s2` or `cri-o://1.34.3-dev`. */
export function parseRuntime(reported: string): RuntimeVersion {
  const [name = '', rest = ''] = reported.split('://');
  return { name, version: /^v?(\d+\.\d+\.\d+)/.exec(rest)?.[1] };
}

/** A history calls any runtime's daemon `containerd`, which its reader should not have to know. */
export const daemonName = ({ name }: RuntimeVersion, daemon: string): string =>
  (daemon === 'containerd' && name) || daemon;

/** `2.1` is read as 2.1.0. */
export function compareRuntimeVersions(left: string, right: string): number {
  const [a = [], b = []] = [left, right].map((text) => text.replace(/^v/, '').split('.').map(Number));
  return [0, 1, 2].map((index) => (a[index] ?? 0) - (b[index] ?? 0)).find(Boolean) ?? 0;
}

/**
 * containerd sends SIGKILL to what is still in a sandbox that it stops. CRI-O stops each container as StopContainer
 * would, allowing the time that the call has left (`stopPodSandbox` in its server/sandbox_stop_linux.go).
 */
export const killsWithSandbox = ({ name }: RuntimeVersion): boolean => name !== 'cri-o';

/** containerd's shim of a sandbox serves the containers in it too. CRI-O runs a conmon for each. */
export const sharesShim = ({ name }: RuntimeVersion): boolean => name !== 'cri-o';

/** Where a PID namespace is shared, CRI-O leaves a stopped container's other processes until it is removed. */
export const killsOrphans = ({ name }: RuntimeVersion): boolean => name !== 'cri-o';

/** What CRI-O gives for an exit code that it cannot find, with no other sign. */
export const CRI_O_LOST_CODE = 255;

/** The link to a container's sockets, which conmon makes and is to remove. */
export const isConmonLink = (path: string): boolean => /^\/run\/crio\/[0-9a-f]{64}$/.test(path);

/** CRI-O drops a sandbox's process by default. */
export const sandboxHasProcess = ({ name }: RuntimeVersion): boolean => name !== 'cri-o';
