// From a plan to the statements of its scenario.
//
// A fault that lasts stands until the pod cannot get further without its healing, and then for a status period after
// Kubernetes has met it. So faults overlap for as long as they can, and one that holds nothing up outlasts the pod.
import { compareVersions } from '../../kubernetes/version.ts';
import { ENDINGS } from './endings.ts';
import { PLAN_FAULTS } from './faults.ts';
import { firstBlockedBy, isLasting, meetsNextSandbox, methodsFailedAt, stalls } from './life.ts';
import type { Move, Plan } from './plan.ts';
import { placeOf, pointNamed, RUNNING, type Point } from './points.ts';
import { call, Name, named, NODE, OTHER, perhaps, VOLUME, WRITER, type Statement } from './statement.ts';
import { PLAN_WORKLOADS } from './workloads.ts';

const POD_CAN_GO = pointNamed('after-node-unpublish-volume');
const VOLUME_IS_FREE = pointNamed('after-controller-unpublish-volume');
const aStatusPeriod = call('writer.keptAsItIs');

/** What a scenario declares. */
export function needsOf({ workload, faults, ending, successor }: Plan) {
  const reaches = faults.map(({ action }) => PLAN_FAULTS[action].reach);
  const holdsLists = faults.some(({ at }) => at.method === 'ListPodSandbox');
  const ownsNode = reaches.includes('node') || holdsLists || ENDINGS[ending.action].takesNode;
  const versions = [PLAN_WORKLOADS[workload], ENDINGS[ending.action]].flatMap((each) => each.minimumKubernetes ?? []);
  const ofDriver = [
    ...(successor === 'other-node' ? ['attach', 'move'] : []),
    ...(PLAN_WORKLOADS[workload].hasNeighbour ? ['multipods'] : []),
  ];
  return {
    workers: successor === 'other-node' ? 2 : 1,
    disturbs: reaches.includes('cluster') ? ('cluster' as const) : ownsNode ? 1 : 0,
    needs: ofDriver.length > 0 ? ofDriver : undefined,
    minimumKubernetes: versions.sort(compareVersions).at(-1),
  };
}

export function scriptOf(plan: Plan): Statement[] {
  const { storage, shape, hasNeighbour } = PLAN_WORKLOADS[plan.workload];
  const ending = ENDINGS[plan.ending.action];
  const volume = storage && VOLUME;
  const points = [...new Set([...plan.faults, plan.ending].map(({ at }) => at))].sort(
    (a, b) => placeOf(a) - placeOf(b),
  );
  const pointsIn = (phase: Point['phase']) => points.filter((point) => point.phase === phase);
  const faultsAt = (point: Point) => plan.faults.filter(({ at }) => at === point);
  const script: Statement[] = [];
  let standing: Move[] = [];
  let hasWriter = false;
  let hasSuccessor = plan.successor === 'no-successor';

  /** An answer that is given once needs its call held only if something else is to happen first. */
  const isHeld = (point: Point) =>
    !faultsAt(point).some(stalls) &&
    (point === plan.ending.at || faultsAt(point).some(({ action }) => PLAN_FAULTS[action].kind !== 'answer'));

  function arm(phase: Point['phase']): void {
    for (const point of pointsIn(phase)) {
      const { method = '', when, side, second } = point;
      const pod = hasWriter ? WRITER : { namespace: new Name('namespace.name'), name: 'writer' };
      const subject = side === 'volume' ? { volume } : side && { pod };
      const rule = { methods: [method], ...subject, when: when === 'after' ? when : undefined };
      const catching = (as: string, more: object) =>
        named(as, 'faults.catchCalls', NODE, { ...rule, following: second ? method : undefined, ...more });
      if (isHeld(point)) script.push(catching(holdAt(point), { action: { do: 'hold' } }));
      for (const fault of faultsAt(point)) {
        const { kind, code, inject } = PLAN_FAULTS[fault.action];
        if (kind !== 'answer') continue;
        const extent = stalls(fault) ? { methods: methodsFailedAt(point) } : { times: 1 };
        const action = { do: 'answer', code: code?.(point) };
        script.push(inject ? { ...inject[0]!, as: nameOf(fault) } : catching(nameOf(fault), { ...extent, action }));
      }
    }
  }

  /** What stops the kubelet goes first, and what lets calls come goes last, or a later one would never be met. */
  function healWhatBlocks(target: Point): void {
    const blockedAt = (fault: Move) => placeOf(firstBlockedBy(fault, plan) ?? VOLUME_IS_FREE);
    const rank = (fault: Move) => {
      const { blocks, letsCallsCome } = PLAN_FAULTS[fault.action];
      return blocks === 'all' ? 0 : stalls(fault) ? 1 : letsCallsCome ? 3 : 2;
    };
    const due = standing.filter((fault) => firstBlockedBy(fault, plan) && blockedAt(fault) <= placeOf(target));
    standing = standing.filter((fault) => !due.includes(fault));
    const isFirst = (fault: Move) => Number(rank(fault) < 2);
    for (const fault of due.sort((a, b) => isFirst(b) - isFirst(a) || blockedAt(a) - blockedAt(b) || rank(a) - rank(b)))
      script.push(...met(fault), aStatusPeriod, call(`${nameOf(fault)}.heal`));
  }

  function end(): void {
    if (ending.by !== 'itself') arm('teardown');
    script.push(...(ending.act ?? []), ...plan.faults.flatMap(({ action }) => PLAN_FAULTS[action].afterEnding ?? []));
    if (pointsIn('teardown').length === 0) createSuccessor();
  }

  function createSuccessor(): void {
    const on = plan.successor === 'same-node' ? NODE : OTHER;
    if (!hasSuccessor) script.push(named('successor', 'pods.create', { on, volume }));
    hasSuccessor = true;
  }

  function pass(point: Point): void {
    const faults = faultsAt(point);
    const answer = faults.find(({ action }) => PLAN_FAULTS[action].kind === 'answer');
    const endsHere = point === plan.ending.at;
    healWhatBlocks(point);
    if (point === RUNNING) script.push(...(ending.by === 'itself' ? [] : [call('writer.runsOrEnds')]));
    else script.push(perhaps(`${isHeld(point) ? holdAt(point) : nameOf(answer!)}.caught`));
    // The old kubelet's list may have been the one that was caught.
    if (point.method === 'ListPodSandbox') script.push(aStatusPeriod);
    if (point === RUNNING) arm('recovery');
    // One that waits from now on takes the volume the moment that it is let go, rightly or not.
    if (point === pointsIn('teardown').at(-1)) createSuccessor();
    script.push(...faults.flatMap(injected));
    standing.push(...faults.filter(isLasting));
    const isWaiting = point === RUNNING || faults.some(stalls);
    const isKubeletAway = standing.some(({ action }) => PLAN_FAULTS[action].blocks === 'all');
    if (endsHere && isWaiting && faults.length > 0 && !isKubeletAway) {
      const retried = faults.filter(meetsNextSandbox).flatMap(met);
      script.push(...(retried.length > 0 ? retried : [aStatusPeriod]));
    }
    if (endsHere) end();
    if (point === RUNNING || !isHeld(point)) return;
    script.push(call(`${holdAt(point)}.heal`), ...(answer ? [perhaps(`${nameOf(answer)}.caught`)] : []));
  }

  script.push(...(ending.prepare ?? []));
  if (storage === 'fibre-channel') script.push(named('volume', 'volumes.fibreChannel'));
  else if (storage) script.push(named('volume', 'volumes.csi', ...(storage === 'block' ? [{ block: true }] : [])));
  if (hasNeighbour) script.push(named('neighbour', 'pods.start', { on: NODE, volume }));
  arm('set-up');
  if (ending.by === 'itself') arm('teardown');
  script.push(named('writer', 'pods.create', { name: 'writer', on: NODE, volume, ...shape, ...ending.shape }));
  hasWriter = true;
  points.forEach(pass);

  healWhatBlocks(POD_CAN_GO);
  // The API shows nothing more of a pod that a fault has removed.
  const leaves = plan.faults.some(({ action }) => action === 'force-delete') ? 'deleted' : ending.leaves;
  if (leaves === 'finished') script.push(call('writer.finished'));
  if (leaves !== 'deleted') script.push(call('writer.delete'));
  // A pod that is late to stop has settled too, and healing then would come before the unmount.
  if (standing.some(({ at }) => at.phase === 'recovery')) script.push(call('writer.exited'));
  script.push(call('writer.settled'));
  if (hasNeighbour) script.push(call('neighbour.delete'), call('neighbour.settled'));
  healWhatBlocks(VOLUME_IS_FREE);
  script.push(...standing.flatMap(met));
  if (plan.successor === 'no-successor') return script;
  return [...script, ...standing.map((fault) => call(`${nameOf(fault)}.heal`)), call('successor.settled')];
}

/** An answer was armed beforehand. One that is healed at once can come at several steps, so its name has the step. */
function injected(fault: Move): Statement[] {
  const { kind, inject = [], isHealedAtOnce } = PLAN_FAULTS[fault.action];
  if (kind === 'answer') return [];
  if (!isHealedAtOnce) return inject.map((each) => (isLasting(fault) ? { ...each, as: nameOf(fault) } : each));
  const as = camel(`${nameOf(fault)}-${holdAt(fault.at)}`);
  return [{ ...inject[0]!, as }, call(`${as}.heal`)];
}

/** One that stalls was met when its step was reached. */
function met(fault: Move): Statement[] {
  const statement = PLAN_FAULTS[fault.action].met?.(nameOf(fault));
  return statement && !stalls(fault) ? [statement] : [];
}

const camel = (id: string): string => id.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

const callIn = ({ id }: Point): string => id.replace(/^\w+|-node(?=-)|-volume$/g, '');

const holdAt = ({ id }: Point): string => camel(id.replace(/-node(?=-)|-volume$/g, ''));

const nameOf = ({ at, action }: Move): string =>
  PLAN_FAULTS[action].called ?? camel(PLAN_FAULTS[action].code ? `failing${callIn(at)}` : action);
