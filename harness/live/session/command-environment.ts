import { writeFile } from 'node:fs/promises';
import { delimiter } from 'node:path';
import type { Cluster } from '../cluster/types.ts';

/** What a user's command is told of the cluster. */
export const environmentFor = ({ engine, workloadImage }: Cluster, kubeconfig: string): Record<string, string> => ({
  KUBECONFIG: kubeconfig,
  ...(engine && { KUBE_TEARDOWN_ENGINE: engine }),
  KUBE_TEARDOWN_WORKLOAD_IMAGE: workloadImage,
});

/** It gets the user's own kubeconfig. If the context is another than its current one, `scratch` comes first to say so. */
export async function environmentForExisting({ existing, kubeconfig }: Cluster, scratch: string) {
  if (existing?.context === undefined) return { KUBECONFIG: kubeconfig };
  await writeFile(scratch, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': existing.context }));
  return { KUBECONFIG: [scratch, kubeconfig].join(delimiter) };
}
