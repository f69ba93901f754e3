// The plans that are never run: they cannot be carried out, or a finding would be the injector's fault.
import { ENDINGS } from './endings.ts';
import { PLAN_FAULTS, type PlanFault } from './faults.ts';
import { firstBlockedBy, isLasting, lifeOf, stalls } from './life.ts';
import type { Move, Plan } from './plan.ts';
import { isCollection, placeOf, RUNNING } from './points.ts';
import { makesCall, PLAN_WORKLOADS } from './workloads.ts';

const traits = ({ action }: Move): PlanFault => PLAN_FAULTS[action];
const isAnswer = (move: Move) => traits(move).kind === 'answer';

export function whyPlanIsLeftOut(plan: Plan): string | undefined {
  const life = lifeOf(plan);
  const missed = [...plan.faults, plan.ending].find(({ at }) => !life.includes(at) || !makesCall(plan.workload, at));
  if (missed) return `this pod's life has no step ${missed.at.id} for ${missed.action}`;
  const reasons = plan.faults.flatMap((fault, index) => [
    whyNotAlone(fault, plan),
    ...plan.faults.slice(0, index).map((earlier) => whyNotAfter(earlier, fault, plan)),
  ]);
  return [whyNotThatEnding(plan), whyNotThatSuccessor(plan), ...reasons].find(Boolean);
}

function whyNotThatEnding({ workload, faults, ending: { at, action } }: Plan): string | undefined {
  const { by, powersOff, shape = {} } = ENDINGS[action];
  const { storage, hasNeighbour, shape: own = {} } = PLAN_WORKLOADS[workload];
  const before = faults.filter((fault) => fault.at.phase !== 'teardown');
  if (at.phase === 'recovery' && before.at(-1)?.at !== at) return 'an ending in a recovery needs a fault at its step';
  if (by !== 'api' && at !== RUNNING) return `${action} needs a running pod`;
  if (by === 'itself' && before.length > 0) return `${action} would not wait for the faults before it`;
  if (by === 'node' && before.some((fault) => fault.at === RUNNING && traits(fault).blocks === 'all'))
    return `${action} needs the kubelet`;
  const killsPod = (fault: Move) => fault.action === 'kill-sandbox' || traits(fault).powersOff;
  if (by === 'node' && workload === 'once' && before.some(killsPod))
    return `${action} needs a running pod, and this one would not be restarted`;
  if (ENDINGS[action].prepare && before.some((fault) => traits(fault).powersOff))
    return `a boot would undo what ${action} needs`;
  if (hasNeighbour && by === 'node') return `${action} could take the other pod`;
  if ('behaviour' in shape && 'behaviour' in own) return `the ${workload} pod cannot end by ${action}`;
  if (storage === 'block' && (powersOff || faults.some((fault) => traits(fault).powersOff)))
    return "the loop device that a kubelet stacks on a raw volume is the host's, and would outlive the node";
  const needsNode = (fault: Move) => !isAnswer(fault) && (isLasting(fault) || fault.at.phase === 'teardown');
  const teardown = faults.filter((fault) => fault.at.phase === 'teardown');
  if (powersOff && (faults.some(needsNode) || teardown.length > 1))
    return 'only one answer can be given to a node while it shuts down';
  return undefined;
}

function whyNotThatSuccessor({ workload, faults, ending, successor }: Plan): string | undefined {
  if (successor === 'no-successor') return undefined;
  const { takesClaim, takesNode } = ENDINGS[ending.action];
  if (!PLAN_WORKLOADS[workload].storage || takesClaim || faults.some((fault) => traits(fault).takesClaim))
    return 'there is no claim for a successor';
  if (faults.some(({ action }) => action === 'lose-mounts'))
    return 'the container keeps its own mount, and would share the volume with a successor through our fault';
  return takesNode && successor === 'same-node' ? `${ending.action} would take the successor too` : undefined;
}

function whyNotAlone(fault: Move, plan: Plan): string | undefined {
  const { at, action } = fault;
  const { at: actsAt, letsCallsCome, isRule } = traits(fault);
  const hasHere = (name: string) => plan.faults.some((each) => each.at === at && each.action === name);
  if (!actsAt(at, PLAN_WORKLOADS[plan.workload]))
    return `${action} has nothing to act on ${at.id}, or would break a contract there`;
  if (action === 'truncate-volume-data' && !hasHere('stop-kubelet')) return 'only a crash leaves a file empty';
  if (action === 'lose-mounts' && plan.ending.action !== 'force-delete')
    return 'the kubelet would find the pod running without its mounts, which no reboot leaves';
  if (action === 'failing-cni-del' && at.phase === 'set-up' && !hasHere('failing-cni-add'))
    return 'there is no network to delete yet';
  if (action === 'force-delete' && plan.ending.action === 'force-delete') return 'the pod has gone already';
  const failsRetry =
    isRule && at.method?.startsWith('Node') && plan.faults.some((each) => each.at === at && stalls(each));
  const mustBeMet = (letsCallsCome ?? isRule) && !stalls(fault) && !failsRetry;
  if (mustBeMet && !firstBlockedBy(fault, plan)) return `no call would meet ${action}`;
  return isCollection(at) && plan.faults.length > 1 ? 'a collection comes in no order with the other steps' : undefined;
}

function whyNotAfter(earlier: Move, later: Move, plan: Plan): string | undefined {
  const [first, second] = [traits(earlier), traits(later)];
  const both = `${earlier.action} and ${later.action}`;
  const isOneStep = earlier.at === later.at;
  const isOneCall = earlier.at.method === later.at.method && earlier.at.phase === later.at.phase;
  if (isAnswer(earlier) && isAnswer(later) && earlier.at.method === later.at.method) return `${both} answer one call`;
  if (
    earlier.action === later.action &&
    !isAnswer(later) &&
    (isOneStep || isLasting(later) || second.kind === 'damage')
  )
    return `${later.action} is there twice`;
  if (isOneStep && first.part && first.part === second.part) return `${both} exclude each other`;
  const [loses, holds] = [
    [earlier.action, later.action].includes('lose-mounts'),
    [first.part, second.part].includes('mount'),
  ];
  if (loses && holds) return 'a busy mount cannot be lost';
  if (isOneStep && isAnswer(earlier) && !stalls(earlier) && second.kind === 'outage')
    return `${later.action} could end the call before it had its answer`;
  if (!isOneStep && isOneCall && first.kind === 'outage') return `${earlier.action} could end the call`;
  const until = isLasting(earlier) ? (firstBlockedBy(earlier, plan) ?? later.at) : earlier.at;
  const stands = isLasting(earlier) && placeOf(until) >= placeOf(later.at);
  if (second.powersOff && stands && !isAnswer(earlier)) return `${later.action} would undo ${earlier.action}`;
  // The rules of a phase are armed together, and a node forgets them when it goes off.
  if (first.powersOff && (isOneStep || (earlier.at.phase === later.at.phase && later.at !== RUNNING)))
    return `${earlier.action} would undo ${later.action}`;
  if (later.at.phase === 'recovery' && earlier.at === RUNNING && (first.blocks === 'all' || first.powersOff))
    return `the kubelet cannot recover during ${earlier.action}`;
  return undefined;
}
