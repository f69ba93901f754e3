import type { Cluster } from '../cluster/types.ts';

/** What a user's command is told of the cluster. */
export const environmentFor = ({ engine, workloadImage }: Cluster, kubeconfig: string): Record<string, string> => ({
  KUBECONFIG: kubeconfig,
  ...(engine && { KUBE_TEARDOWN_ENGINE: engine }),
  KUBE_TEARDOWN_WORKLOAD_IMAGE: workloadImage,
});
