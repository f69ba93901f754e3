// What a pod's files take up on its node, whatever its kubelet makes of them. It never counts more than a kubelet should.
import { KUBELET_ROOT, POD_LOGS } from '../../agent/paths.ts';
import type { AgentClient } from '../../agent/protocol.ts';
import type { PodRecord } from '../../history/records.ts';
import { EVICTION_CHECK } from '../../judging/kubernetes/timers.ts';

export interface Part {
  what: string;
  /** Of the container or the emptyDir. */
  name: string;
  bytes: number;
}

/** What is on another disk than the pod's folder is left out: an emptyDir in memory, or a separate image file system. */
export const MEASURE = String.raw`
folder=$1 logs=$2; shift 2
disk=$(stat -c %d "$folder") || exit
measure() { [ "$(stat -c %d "$3")" = "$disk" ] && echo "$1 $2 $(du -sxB1 "$3" | cut -f1)"; }
measure hosts - "$folder/etc-hosts"
for each in "$folder"/volumes/kubernetes.io~empty-dir/*; do measure volume "$(basename "$each")" "$each"; done
while [ $# -gt 0 ]; do
  measure logs "$1" "$logs/$1"
  measure layer "$1" "$(sed -n 's|^[^ ]* [^ ]* [^ ]* / / .*upperdir=\([^,]*\).*|\1|p' "/proc/$2/mountinfo")"
  shift 2
done`;

export async function partsOnNode(
  agent: AgentClient,
  { uid, namespace, name }: PodRecord,
  containers: { name: string; pid: number }[],
): Promise<Part[]> {
  const folders = [`${KUBELET_ROOT}/pods/${uid}`, `${POD_LOGS}/${namespace}_${name}_${uid}`];
  const argv = ['sh', '-c', MEASURE, 'sh', ...folders, ...containers.flatMap((each) => [each.name, `${each.pid}`])];
  const { stdout } = await agent.run({ argv, timeoutMs: EVICTION_CHECK });
  return [...stdout.matchAll(/^(\w+) (\S+) (\d+)$/gm)].map(([, what, part, bytes]) => ({
    what: what!,
    name: part!,
    bytes: Number(bytes),
  }));
}
