import type { V1Node } from '@kubernetes/client-node';
import { EnvironmentError } from '../../errors.ts';
import { parseRuntime, RUNTIME_NAMES } from '../../judging/kubernetes/runtime.ts';

export function refuseOtherRuntimes(nodes: V1Node[]): void {
  const other = nodes.find(({ status }) => !isObservable(status?.nodeInfo?.containerRuntimeVersion));
  if (!other) return;
  throw new EnvironmentError(
    `${other.metadata?.name} runs ${other.status?.nodeInfo?.containerRuntimeVersion}, and only ${RUNTIME_NAMES.join(' and ')} can be observed`,
  );
}

/** A kubelet that cannot reach its runtime calls the version `Unknown`, and a node that has just registered has none. */
const isObservable = (reported: string | undefined) =>
  !reported || reported.startsWith('Unknown') || RUNTIME_NAMES.some((name) => name === parseRuntime(reported).name);
