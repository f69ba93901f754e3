// What a kubelet logs of a pod that no other observer can see. Only mechanisms, witnesses and messages go by it.
import type { EventOf } from '../../history/events.ts';
import { uidsIn } from './queries.ts';
import type { Complaint, PodState } from './state.ts';
import type { World } from './world.ts';

const COMPLAINTS: [Complaint, RegExp][] = [
  ['claim-unread', /error processing PVC .*failed to fetch PV/],
  ['claim-deleted', /error processing PVC .*is being deleted/],
  ['no-driver', /not found in the list of registered CSI drivers/],
  ['subpath-is-a-file', /failed to rmdir\(\) subpath .*not a directory/],
  [
    'file-among-volumes',
    /not a directory occurred when trying to remove the volumes dir|the volumes dir: not a directory/,
  ],
];
const ANY = new RegExp(COMPLAINTS.map(([, { source }]) => source).join('|'));
const ERROR = /^E\d{4} /;
const CLAIM = /error processing PVC ([\w./-]+)/;
const POD_NAME = /\bpod="([^"]+)"/;

export function noteComplaint(world: World, event: EventOf<'log'>): void {
  const { t, node, unit, line } = event;
  if (unit !== 'kubelet' || !(ERROR.test(line) || ANY.test(line))) return;
  // A volume's name can hold a uid too.
  const pod = [
    ...uidsIn(line).map((uid) => world.pods.get(uid)),
    world.podsByName.get(POD_NAME.exec(line)?.[1] ?? '')?.at(-1),
  ].find((each) => each?.node?.name === node);
  if (!pod) return;
  if (ERROR.test(line)) pod.lastError = event;
  const [complaint] = COMPLAINTS.find(([, pattern]) => pattern.test(line)) ?? [];
  if (!complaint) return;
  if (complainedAt(pod, complaint) === undefined) pod.complaints.set(complaint, { t, claims: new Set() });
  const claim = CLAIM.exec(line)?.[1];
  if (claim) pod.complaints.get(complaint)!.claims.add(claim);
}

/** When the kubelet that now runs first made this complaint, provided that it has made it of the claim, if one is given. */
export function complainedAt({ complaints, node }: PodState, complaint: Complaint, claim?: string): number | undefined {
  const made = complaints.get(complaint);
  return made && made.t >= node!.kubeletRestartedAt && (!claim || made.claims.has(claim)) ? made.t : undefined;
}
