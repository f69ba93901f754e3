// From the stretch of a soak around a finding to plans for one pod: its recorded workload, and each recorded fault at
// the step that the pod had reached. A finding that needs other pods, or an old cluster, is lost on the way.
import type { Event, EventOf } from '../../../history/events.ts';
import type { History } from '../../../history/reader.ts';
import { ENDING_NAMES } from '../../../judging/grid/plan/endings.ts';
import { PLAN_FAULT_NAMES } from '../../../judging/grid/plan/faults.ts';
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import { inOrder, type Move, type Plan } from '../../../judging/grid/plan/plan.ts';
import { isCollection, placeOf, pointNamed, POINTS, RUNNING, type Point } from '../../../judging/grid/plan/points.ts';
import { makesCall, PLAN_WORKLOAD_NAMES, type PlanWorkloadName } from '../../../judging/grid/plan/workloads.ts';
import type { Violation } from '../../../judging/judge/results.ts';
import { isTerminal } from '../../../judging/world/queries.ts';

/** Those of the last hour or more. */
const KEPT_FAULTS = 50;

/** The soak's faults that a plan has another name for, or has at one step only. */
const AS_MOVE: Record<string, Partial<Move> | undefined> = {
  'stop-driver': { action: 'restart-driver' },
  'failing-stops': { action: 'lasting-error', at: pointNamed('before-stop-container') },
  'failing-unmounts': { action: 'lasting-error', at: pointNamed('before-node-unpublish-volume') },
  'failing-detach': { action: 'lasting-error', at: pointNamed('before-controller-unpublish-volume') },
  'busy-mount': { action: 'busy-global-mount', at: RUNNING },
};

type Planned = EventOf<'plan'>;

/** What the history has of one namespace. */
interface Life {
  plan: Planned;
  pods: Map<string, EventOf<'pod'>[]>;
  calls: EventOf<'call'>[];
  /** The name of each PersistentVolume's claim. */
  volumes: Map<string, string>;
}

export async function plansAround(violation: Violation, history: History): Promise<Plan[]> {
  const [kind, name = '', podName] = violation.objects.find((each) => !each.startsWith('node/'))?.split('/') ?? [];
  const foundAt = Date.parse(violation.at) - Date.parse(history.header.startedAt);
  const isWanted = (namespace: string, { volumes }: Life) => (kind === 'pv' ? volumes.has(name) : namespace === name);
  const { life, faults } = await readUntil(foundAt, history, isWanted);
  return [...(life?.pods.values() ?? [])]
    .filter(([first]) => (kind === 'pv' ? uses(first!, name, life!) : (podName ?? first!.pod.name) === first!.pod.name))
    .flatMap((records) => plansOf(records, life!, faults, kind === 'namespace'));
}

const uses = ({ pod }: EventOf<'pod'>, volume: string, { volumes }: Life): boolean =>
  pod.claims?.some((claim) => claim === volumes.get(volume)) ?? false;

async function readUntil(end: number, history: History, isWanted: (namespace: string, life: Life) => boolean) {
  const lives = new Map<string, Life>();
  const faults: Planned[] = [];
  let awaited: Planned | undefined;
  function take(event: Event): void {
    if (event.kind === 'plan') {
      if (event.namespace) lives.set(event.namespace, { plan: event, pods: new Map(), calls: [], volumes: new Map() });
      if (event.moves[0]?.node) awaited = event;
    } else if (event.kind === 'fault' && event.stage === 'begun' && awaited) {
      if (faults.push({ ...awaited, t: event.t }) > KEPT_FAULTS) faults.shift();
      awaited = undefined;
    } else if (event.kind === 'pod') {
      const pods = lives.get(event.pod.namespace)?.pods;
      pods?.set(event.pod.uid, [...(pods.get(event.pod.uid) ?? []), event]);
    } else if (event.kind === 'volume') {
      const [namespace = '', claim = ''] = event.volume.claim?.split('/') ?? [];
      lives.get(namespace)?.volumes.set(event.volume.name, claim);
    } else if (event.kind === 'call') {
      for (const { pods, volumes, calls } of lives.values())
        if (pods.has(event.pod ?? '') || volumes.has(event.volume ?? '')) calls.push(event);
    } else if (event.kind === 'namespace' && event.gone) {
      const { name } = event.namespace;
      if (lives.has(name) && !isWanted(name, lives.get(name)!)) lives.delete(name);
    }
  }
  for await (const batch of history.batches()) {
    for (const event of batch) if (event.t <= end) take(event);
    if (batch.at(-1)!.t > end) break;
  }
  return { life: [...lives].find(([namespace, life]) => isWanted(namespace, life))?.[1], faults };
}

/** One for each of the namespace's workloads that the pod can be of. */
function plansOf(records: EventOf<'pod'>[], life: Life, faults: Planned[], endsWithNamespace: boolean): Plan[] {
  const { node, claims = [] } = records.at(-1)!.pod;
  const deletedAt = records.find(({ pod, gone }) => gone ?? pod.deletionGrace !== undefined)?.t ?? Infinity;
  const calls = callsFor(records, life, deletedAt);
  const met = faults.filter(
    ({ t, namespace, moves: [move] }) =>
      move!.node === node &&
      t + (move!.holdMs ?? 0) >= records[0]!.t &&
      (namespace ?? life.plan.namespace) === life.plan.namespace,
  );
  return life.plan.work.flatMap(({ kind, volume = false, ending: recorded }) => {
    const workload = PLAN_WORKLOAD_NAMES.find((each) => each === kind);
    if (!workload || volume !== claims.length > 0) return [];
    const pointAt = (t: number) =>
      pointReached(
        workload,
        calls.filter((call) => call.t <= t),
      );
    const action =
      ENDING_NAMES.find((each) => each === recorded) ?? (endsWithNamespace ? 'delete-namespace' : 'delete');
    const isEarly = action.startsWith('delete') && pointAt(deletedAt).phase === 'set-up';
    const ending = { at: isEarly ? pointAt(deletedAt) : RUNNING, action };
    const moves = met.flatMap(({ t, moves: [move] }) => {
      const reached = pointAt(t);
      const at = reached.phase === 'teardown' || placeOf(reached) <= placeOf(ending.at) ? reached : ending.at;
      const { action: known = PLAN_FAULT_NAMES.find((each) => each === move!.action), ...step } =
        AS_MOVE[move!.action] ?? {};
      return known ? { at, ...step, action: known } : [];
    });
    const plan = withThoseAllowed({ workload, faults: [], ending, successor: 'no-successor' }, moves);
    const handover: Plan = { ...plan, successor: 'other-node' };
    return whyPlanIsLeftOut(handover) ? plan : handover;
  });
}

/** A call that names no pod is this one's if it is on its volume, and is not the teardown of the pod that had it before. */
function callsFor(records: EventOf<'pod'>[], life: Life, deletedAt: number): EventOf<'call'>[] {
  const last = records.at(-1)!;
  const endedAt = Math.min(deletedAt, records.find(({ pod }) => isTerminal(pod.phase))?.t ?? Infinity);
  const isTeardown = (method: string) => POINTS.some((point) => point.method === method && point.phase === 'teardown');
  return life.calls.filter(({ t, node, pod, volume = '', method }) => {
    if (node !== last.pod.node) return false;
    return pod ? pod === last.pod.uid : uses(last, volume, life) && (t >= endedAt || !isTeardown(method));
  });
}

/** The furthest, since a kubelet repeats its calls. One that has begun and not succeeded is still before its effect. */
function pointReached(workload: PlanWorkloadName, calls: EventOf<'call'>[]): Point {
  const steps = POINTS.filter(
    (point) => point.phase !== 'recovery' && !point.second && !isCollection(point) && makesCall(workload, point),
  );
  const reached = steps.findLast(({ method, when }) =>
    calls.some((call) => call.method === method && (when === 'before' || call.code === 'OK')),
  );
  return reached?.id === 'after-start-container' ? RUNNING : (reached ?? steps[0]!);
}

const withThoseAllowed = (bare: Plan, moves: Move[]): Plan =>
  moves.reduce((plan, move) => {
    const larger = { ...plan, faults: inOrder([...plan.faults, move]) };
    return whyPlanIsLeftOut(larger) ? plan : larger;
  }, bare);
