import { cellId, undisturbedId } from '../../../judging/grid/cell.ts';
import { cellsOf, stepsIn } from '../../../judging/grid/steps.ts';
import { WORKLOADS, type WorkloadName } from '../../../judging/grid/workloads.ts';
import { checkScenario, type Scenario, type ScenarioContext } from '../../scenario/scenario.ts';
import { LONG_PATIENCE } from '../../scenario/script/running-script.ts';
import { holdingsOf } from '../../../judging/world/queries.ts';
import type { Call } from '../../../judging/world/state.ts';
import { createWriters, deleteInTurn, needsOf } from './life.ts';

/** Runs the workload with no fault, and records in the history the cells that its calls give. */
export function undisturbed(name: WorkloadName): Scenario {
  const workload = WORKLOADS[name];

  async function run(context: ScenarioContext): Promise<void> {
    const { script } = context.namespace;
    const { recorder, recording, driver } = script.observed;
    const volume = await context.volumes.csi({ block: workload.block });
    const calls: Call[] = [];
    const stopListening = recorder.listen((event) => event.kind === 'call' && calls.push(event));
    try {
      const writers = await createWriters(context, workload, context.workers[0]!, volume);
      await writers.at(-1)!.running();
      await deleteInTurn(writers);
      // With no attachment, nothing else waits for the last call.
      const isUnstaged = () =>
        calls.some(
          (call) => call.volume === volume.name && call.method === 'NodeUnstageVolume' && call.stage === 'end',
        );
      if (driver && !driver.lacks.stage) await script.witness('the volume is unstaged', isUnstaged);
      const isAttached = () => [...script.world.attachments.values()].some((each) => each.volume === volume.name);
      await script.witness('the volume is detached', () => !isAttached());
      if (workload.sweptAt('RemovePodSandbox')) {
        const isCollected = () =>
          writers.every(({ state }) => holdingsOf(state).every(({ what }) => what !== 'sandbox'));
        await script.witness('the sandbox is collected', isCollected, LONG_PATIENCE);
        await recording.caughtUp();
      }
      const own = calls.filter(
        (call) => call.volume === volume.name || writers.some(({ state }) => state.uid === call.pod),
      );
      const cells = cellsOf(name, stepsIn(own)).map(cellId);
      const what = `its calls give ${cells.length} cells`;
      recording.emit({ kind: 'witness', run: script.run, what, seen: cells.length > 0, cells });
    } finally {
      stopListening();
    }
  }

  const { summary, minimumKubernetes } = workload;
  const title = `Nothing disturbs ${summary}`;
  return checkScenario({
    id: undisturbedId(name),
    title,
    workers: 1,
    disturbs: 0,
    minimumKubernetes,
    needs: needsOf(workload),
    run,
  });
}
