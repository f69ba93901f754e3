import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AUDIT_LOG } from '../../agent/paths.ts';
import { messageOf } from '../../errors.ts';
import { allFinished } from '../host/all-finished.ts';
import { secrets } from './secrets.ts';
import type { ClusterNode } from './types.ts';

export const JOURNALCTL = ['journalctl', '--merge', '--no-pager', '--utc', '-o', 'short-iso-precise'];
const MAX_LINES = '100000';
const CONTROL_PLANE_PODS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd'];

/** A log that cannot be read, as from a node that is down, is replaced by the reason. */
export async function exportLogs(nodes: Pick<ClusterNode, 'name' | 'role' | 'run'>[], folder: string): Promise<void> {
  const save = async (node: (typeof nodes)[number]) => {
    await mkdir(join(folder, node.name), { recursive: true });
    for (const [name, argv] of Object.entries(logsOf(node.role))) {
      const text = await node.run(argv).catch((error: unknown) => `This log could not be read: ${messageOf(error)}`);
      await writeFile(join(folder, node.name, `${name}.log`), `${secrets.text(text)}\n`);
    }
  };
  await allFinished(nodes.map(save));
}

function logsOf(role: ClusterNode['role']): Record<string, string[]> {
  const journal = [...JOURNALCTL, '-n', MAX_LINES];
  if (role === 'worker') return { journal };
  const tail = (files: string) => ['sh', '-c', `tail -n ${MAX_LINES} ${files}`];
  const pods = CONTROL_PLANE_PODS.map((pod) => [pod, tail(`/var/log/pods/kube-system_${pod}-*/*/*.log`)] as const);
  return { journal, audit: tail(AUDIT_LOG), ...Object.fromEntries(pods) };
}
