// A runtime that leaves an address allocated, or a shim running.
import type { History } from './history.ts';

const SANDBOX = 'ab'.repeat(32);

export const DEL_FAILED = {
  undo: (id = SANDBOX) => `level=error msg="Failed to destroy network for sandbox \\"${id}\\"" error="plugin failed"`,
  teardown: (id = SANDBOX) => `level=warning msg="Failed to destroy network for pod sandbox k8s_a_ns_1_0(${id}): no"`,
};

/** `isOwned` is whether the agent could tell whose it is. */
export function leakAddress(
  h: History,
  line: string,
  { isOwned = true, also }: { isOwned?: boolean; also?: 'logs' } = {},
) {
  const pod = h.running({ grace: 1 });
  const holding = { what: 'address', id: '10.244.3.7', sandbox: SANDBOX.slice(0, 13) } as const;
  h.worker.report({ kind: 'holding', ...holding, pod: isOwned ? pod.uid : undefined });
  if (also) pod.holds(also);
  h.worker.log(line, 'containerd');
  pod.delete().finish();
  h.wait(170);
}

/** A sandbox dies, by itself or when it is stopped, and its shim stays. */
export function leakShim(h: History, { isStopped = false, exits = true, isDeleted = false, seconds = 31 } = {}): void {
  const pod = h.running();
  if (isStopped) pod.stop().call('StopPodSandbox', { container: pod.idOf('sandbox') });
  pod.sandbox(false).node.report({ kind: 'holding', what: 'shim', id: pod.idOf('sandbox'), pod: pod.uid });
  if (exits) pod.stop().showFinished();
  if (isDeleted || isStopped) pod.delete().finish();
  h.wait(seconds);
}

export function leakFiles(h: History, ...paths: string[]): void {
  const pod = h.running().delete().finish();
  for (const id of paths) h.worker.report({ kind: 'holding', what: 'file', id, pod: pod.uid });
  h.wait(151);
}

/** A pod's sandbox and its container end, and the conmons of these leave their links. */
export function leakLinks(h: History, { of = ['sandbox', 'main'], also = [] as string[] } = {}): void {
  const pod = Object.assign(h.pod(), { idOf: (name: string) => (name === 'main' ? 'c' : 'd').repeat(13) });
  pod.run();
  h.wait(5);
  pod.delete().finish();
  const links = of.map((name) => `/run/crio/${pod.idOf(name).padEnd(64, '0')}`);
  for (const id of [...links, ...also]) h.worker.report({ kind: 'holding', what: 'file', id, pod: pod.uid });
  h.wait(151);
}

export const RUNTIME_LEAKS = {
  'conmon-leaves-link': {
    invariant: 'nothing-outlives-pod',
    act: (h: History) => leakLinks(h),
  },
  'sandbox-exit-leaks-shim': {
    invariant: 'nothing-outlives-pod',
    act: (h: History) => leakShim(h, { isDeleted: true }),
  },
  'failed-cni-undo-ignored': {
    invariant: 'nothing-outlives-pod',
    act: (h: History) => leakAddress(h, DEL_FAILED.undo()),
  },
  'failed-cni-del-not-retried': {
    invariant: 'nothing-outlives-pod',
    act: (h: History) => leakAddress(h, DEL_FAILED.teardown()),
  },
} as const;
