// The yardstick for a boot: `kind create cluster --wait` on the same nodes, with nothing that observes them,
// with the workers joining as kind has them do, the engine answering all its questions, and kubelets making their keys.
// The built image holds no Kubernetes and no registry may be asked, so the mounts, the unpacked images and the seal stay.
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { containerd } from '../harness/agent/runtimes/containerd.ts';
import { runKind, writeInputs } from '../harness/live/cluster/kind/boot.ts';
import { claimNew } from '../harness/live/cluster/kind/claim.ts';
import type { kindConfig } from '../harness/live/cluster/kind/kind-config.ts';
import { AGENT_UNIT } from '../harness/live/cluster/kind/node/configuration.ts';
import { planCluster } from '../harness/live/cluster/kind/plan.ts';
import { KNOWN_ANSWERS } from '../harness/live/cluster/kind/network.ts';
import { KUBELET_PKI } from '../harness/live/cluster/kind/node/scripts.ts';
import { type ClusterRecord, exchangeOf, folderOf, nodeNames } from '../harness/live/cluster/kind/host/record.ts';
import { removeCluster } from '../harness/live/cluster/kind/remove.ts';
import type { ClusterRequest } from '../harness/live/cluster/kind/request.ts';

const NO_AGENT = '[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n';

/** The seconds that kind itself took. The cluster is removed afterwards. */
export const timePlainKind = (request: ClusterRequest): Promise<number> =>
  onPlainKind(request, (_, seconds) => Promise.resolve(seconds));

export async function onPlainKind<Outcome>(
  request: ClusterRequest,
  use: (record: ClusterRecord, bootSeconds: number) => Promise<Outcome>,
): Promise<Outcome> {
  const plan = await planCluster(request);
  const record = await claimNew(plan, request);
  try {
    await writeInputs(record, plan, request.signal);
    const folder = folderOf(record);
    await edit(join(folder, 'root/etc/systemd/system', AGENT_UNIT), () => NO_AGENT);
    await edit(join(folder, 'home/sbin/kubelet'), (script) =>
      script.replace('unix://$socket', `unix://${containerd.socket}`),
    );
    await edit(join(folder, 'kind.json'), withoutAuditOrDiscoveryFile);
    await rm(join(folder, 'shim', KNOWN_ANSWERS));
    for (const name of nodeNames(record))
      await rm(join(exchangeOf(record, name), KUBELET_PKI), { recursive: true, force: true });
    const began = performance.now();
    await runKind(record, plan, request, ['--wait=5m']);
    return await use(record, (performance.now() - began) / 1000);
  } finally {
    await removeCluster(record);
  }
}

async function edit(file: string, change: (text: string) => string): Promise<void> {
  const before = await readFile(file, 'utf8');
  const after = change(before);
  if (after === before) throw new Error(`${file} no longer has what a plain cluster must do without`);
  await writeFile(file, after);
}

function withoutAuditOrDiscoveryFile(text: string): string {
  const config = JSON.parse(text) as ReturnType<typeof kindConfig>;
  for (const node of config.nodes) {
    node.kubeadmConfigPatches = node.kubeadmConfigPatches.map((patch) =>
      JSON.stringify({ ...(JSON.parse(patch) as object), apiServer: undefined, discovery: undefined }),
    );
  }
  return JSON.stringify(config);
}
