// A plan as a scenario: its statements are carried out, and the states that its pod passes through are recorded.
import { messageOf, UsageError } from '../../errors.ts';
import { whyPlanIsLeftOut } from '../../judging/grid/plan/left-out.ts';
import { planId, recordOf, type Plan } from '../../judging/grid/plan/plan.ts';
import { needsOf, scriptOf } from '../../judging/grid/plan/script.ts';
import { titleOf } from '../../judging/grid/plan/source.ts';
import { Name, type Statement } from '../../judging/grid/plan/statement.ts';
import { stateOf } from '../../judging/grid/states.ts';
import { MOUNT_WAIT, POD_WORKER_RETRY } from '../../judging/kubernetes/timers.ts';
import { isTerminal } from '../../judging/world/queries.ts';
import { NothingToActOn } from './faults/nothing-to-act-on.ts';
import type { Namespace } from './namespace.ts';
import { checkScenario, type Scenario, type ScenarioContext } from './scenario.ts';
import { Skip } from './script/skip.ts';
import type { Pod } from './workloads/pod.ts';

/** A kubelet before 1.28 sits out its wait for a mount before it stops a pod. This is less than a witness's patience. */
const STEP_PATIENCE = MOUNT_WAIT + POD_WORKER_RETRY;
/** A pod that goes round in circles has no more to tell. */
const MOST_STATES = 200;

type Scope = Record<string, unknown>;

export function planScenario(plan: Plan): Scenario {
  const id = planId(plan);
  const omission = whyPlanIsLeftOut(plan);
  if (omission) throw new UsageError(`${id} is left out of the sweep: ${omission}`);
  async function run(context: ScenarioContext): Promise<void> {
    const { script, name: namespace } = context.namespace;
    script.observed.recording.emit({ kind: 'plan', run: script.run, namespace, ...recordOf(plan) });
    await carryOut(scriptOf(plan), context).finally(recordStates(context.namespace));
  }
  return checkScenario({ id, title: titleOf(plan), ...needsOf(plan), run });
}

/**
 * A step that never comes, or a fault that comes too late, casts no doubt on Kubernetes, as a search tries many plans
 * that lead nowhere.
 */
export async function carryOut(statements: Statement[], context: ScenarioContext): Promise<void> {
  const { script } = context.namespace;
  const [node, other] = context.workers;
  const scope: Scope = { ...context, node, other };
  for (const { call, args, as, mayNeverCome } of statements) {
    const [owner = '', method = ''] = call.split('.');
    const target = scope[owner] as Record<string, (...args: unknown[]) => Promise<unknown>>;
    let isDone = false;
    const giveUp = async () => {
      if (!(await script.observed.waits.until(() => isDone, STEP_PATIENCE, script.signal)))
        throw new Skip(`the plan's step ${call}() never came`);
    };
    const doing = target[method]!(...args.map((each) => valueOf(each, scope))).finally(() => (isDone = true));
    const value = await (mayNeverCome ? Promise.race([doing, giveUp()]) : doing).catch((error: unknown) => {
      if (!cameTooLate(error, scope['writer'] as Pod | undefined)) throw error;
      throw new Skip(`the plan's fault ${call}() had nothing left to act on: ${messageOf(error)}`);
    });
    if (as) scope[as] = value;
  }
}

/** What is missing while the pod lives, and was never seen to go, may be there unseen. That stays a failure. */
function cameTooLate(error: unknown, writer: Pod | undefined): boolean {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  if (!(cause instanceof NothingToActOn)) return false;
  return cause.hasGone || writer?.state.goneAt !== undefined || isTerminal(writer?.state.record?.phase);
}

function valueOf(value: unknown, scope: Scope): unknown {
  if (value instanceof Name) return value.path.split('.').reduce<unknown>((owner, key) => (owner as Scope)[key], scope);
  if (Array.isArray(value)) return value.map((each) => valueOf(each, scope));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return Object.fromEntries(entries.map(([key, each]) => [key, valueOf(each, scope)]));
}

/** Gives what ends the recording. */
function recordStates({ script, name, volumes }: Namespace): () => void {
  const { recorder, recording } = script.observed;
  const states: string[] = [];
  let writer = script.world.podsByName.get(`${name}/writer`)?.[0];
  const stopListening = recorder.listen(() => {
    writer ??= script.world.podsByName.get(`${name}/writer`)?.[0];
    const state = writer && stateOf(script.world, writer, volumes.made[0]?.state);
    if (state && state !== states.at(-1) && states.length < MOST_STATES) states.push(state);
  });
  return () => {
    stopListening();
    const what = `the pod passed through ${new Set(states).size} states`;
    if (states.length > 0) recording.emit({ kind: 'witness', run: script.run, what, seen: true, states });
  };
}
