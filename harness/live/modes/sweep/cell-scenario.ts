// One cell as a scenario: hold the call, inject, release, heal, and see a successor run.
import { UsageError } from '../../../errors.ts';
import type { Event } from '../../../history/events.ts';
import { traitsOf } from '../../../judging/grid/calls.ts';
import {
  cellId,
  FAULTS,
  isDeletedAt,
  LANDED,
  parseCell,
  stepLabel,
  undisturbedId,
  type Cell,
} from '../../../judging/grid/cell.ts';
import { whyLeftOut } from '../../../judging/grid/left-out.ts';
import { isPlanId, parsePlan, planOfCell, recordOf } from '../../../judging/grid/plan/plan.ts';
import { WORKLOAD_NAMES, WORKLOADS } from '../../../judging/grid/workloads.ts';
import { planScenario } from '../../scenario/plan-scenario.ts';
import { checkScenario, type Scenario, type ScenarioContext } from '../../scenario/scenario.ts';
import { whyUnable } from '../../scenario/script/driver.ts';
import type { Pod } from '../../scenario/workloads/pod.ts';
import { answerFor, injectWhileHeld, landedAtItsStep, needsOwnNode } from './injections.ts';
import { createWriters, deleteInTurn, needsOf, writerName } from './life.ts';
import { undisturbed } from './undisturbed.ts';

/** The scenario behind any result of a sweep. A cell need not be one that a sweep would choose. */
export function sweepScenario(id: string): Scenario {
  const workload = WORKLOAD_NAMES.find((name) => undisturbedId(name) === id);
  if (workload) return undisturbed(workload);
  if (isPlanId(id)) return planScenario(parsePlan(id));
  const cell = parseCell(id);
  const omission = whyLeftOut(cell);
  if (omission) throw new UsageError(`${id} is left out of the sweep: ${omission.reason}`);
  return checkScenario({
    id: cellId(cell),
    title: `${stepLabel(cell.step)}, ${FAULTS[cell.fault]}`,
    workers: cell.successor === 'same-node' ? 1 : 2,
    disturbs: needsOwnNode(cell) ? 1 : 0,
    minimumKubernetes: WORKLOADS[cell.workload].minimumKubernetes,
    needs: needsOf(WORKLOADS[cell.workload]),
    run(context: ScenarioContext) {
      const { script, name: namespace } = context.namespace;
      script.observed.recording.emit({ kind: 'plan', run: script.run, namespace, ...recordOf(planOfCell(cell)) });
      const events: Event[] = [];
      const stopListening = script.observed.recorder.listen((event) => {
        if (event.kind === 'call' || event.kind === 'fault' || event.kind === 'audit') events.push(event);
      });
      return runCell(cell, context, events).finally(stopListening);
    },
  });
}

async function runCell(cell: Cell, context: ScenarioContext, events: Event[]): Promise<void> {
  const { workers, namespace, volumes, faults, witness } = context;
  const { method, when, second } = cell.step;
  const { api, phase, holdsPod } = traitsOf(method);
  const workload = WORKLOADS[cell.workload];
  const node = workers[0]!;
  const volume = await volumes.csi({ block: workload.block });

  // If no other node could safely wait for the volume, the successor comes to this one, and only afterwards.
  const staysPut =
    cell.successor === 'other-node' && whyUnable(namespace.script.observed.driver, ['attach', 'move']) !== undefined;

  const subject = api === 'cri' ? { pod: { namespace: namespace.name, name: writerName(0) }, volume } : { volume };
  const rule = { ...subject, methods: [method], when, times: 1, following: second ? method : undefined };
  const hold = await faults.catchCalls(node, { ...rule, action: { do: 'hold' } });
  const code = answerFor(cell);
  const answer = code && (await faults.catchCalls(node, { ...rule, action: { do: 'answer', code } }));

  const writers = await createWriters(context, workload, node, volume);
  // What the pods share is undone only for the last of them.
  const turn = second || !holdsPod ? writers.length - 1 : 0;
  const pod = writers[turn]!;
  if (phase === 'teardown') {
    await writers.at(-1)!.running();
    await deleteInTurn(writers.slice(0, turn));
    await pod.delete();
  }
  await hold.caught();
  if (workload.deletedWhileStarting) {
    await pod.delete();
    await pod.terminating();
  }
  // One that waits from now on takes the volume the moment that it is let go, rightly or not.
  const createSuccessor = () =>
    context.pods.create({ name: 'successor', on: staysPut ? node : workers.at(-1)!, volume });
  const waiting = isDeletedAt(cell) && !staysPut ? await seenByItsKubelet(context, await createSuccessor()) : undefined;

  const isHeld = () => [...namespace.script.world.caught.values()].some((call) => call.rule === hold.id);
  const stillHeld = () => namespace.script.witness(`${method} is still held`, isHeld, 0);
  await stillHeld();
  const outlast = await injectWhileHeld(context, cell, { node, pod, volume });
  // A partition may have had to wait for other nodes to come back.
  if (cell.fault === 'partition') await stillHeld();
  await hold.heal();
  await answer?.caught();
  await outlast?.();
  await witness(LANDED, () => landedAtItsStep(cell, events, { run: namespace.script.run, hold: hold.id, pod }));

  if (pod.state.deletions.length === 0) await pod.running();
  await deleteInTurn(writers);
  await (waiting ?? (await createSuccessor())).settled();
}

async function seenByItsKubelet({ witness }: ScenarioContext, pod: Pod): Promise<Pod> {
  await witness(`the kubelet has seen pod ${pod.name}`, () => pod.state.record!.containers.some(({ state }) => state));
  return pod;
}
