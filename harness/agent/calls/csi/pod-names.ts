import type { Pod } from '../rules.ts';

/** Several times the 110 pods that a node can hold. */
const REMEMBERED_PODS = 512;

/** An unpublish has no pod name. `podWithUid` is asked when the publish had none or was not seen, as after a restart. */
export function podNamer(podWithUid: (uid: string) => Pod | undefined): (pod: Pod) => Pod {
  const pods = new Map<string, Pod>();
  return (pod) => {
    if (!pod.name) return pods.get(pod.uid) ?? podWithUid(pod.uid) ?? pod;
    pods.set(pod.uid, pod);
    const [oldest] = pods.keys();
    if (oldest && pods.size > REMEMBERED_PODS) pods.delete(oldest);
    return pod;
  };
}
