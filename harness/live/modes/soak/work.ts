// One namespace, from its making to the removal of its volumes.
import { setTimeout as sleep } from 'node:timers/promises';
import { ENDINGS } from '../../../judging/grid/plan/endings.ts';
import { atLeast } from '../../../judging/kubernetes/version.ts';
import { LONG_PATIENCE, type RunningScript } from '../../scenario/script/running-script.ts';
import { whyUnable } from '../../scenario/script/driver.ts';
import { Namespace } from '../../scenario/namespace.ts';
import type { PodShape } from '../../scenario/workloads/pod-spec.ts';
import { isRunning, Pod } from '../../scenario/workloads/pod.ts';
import type { Volume } from '../../scenario/storage/volume.ts';
import { isTerminal } from '../../../judging/world/queries.ts';
import type { PodState } from '../../../judging/world/state.ts';
import type { MANNERS, Recipe, Workload } from './plan.ts';
import { asScript, restoreNodes } from './repair.ts';
import { recordOfRecipe } from './records.ts';
import { RUN, volumeWorkers, type RunningSoak } from './running-soak.ts';

export const NAMESPACE_PREFIX = 'soak';
const SIDECARS_SINCE = '1.29';

const SHAPES: Record<(typeof MANNERS)[number], PodShape> = {
  plain: { grace: 10 },
  sidecar: { grace: 10, sidecars: ['ready'] },
  'pre-stop': { grace: 10, preStop: 'brief' },
  'hanging-pre-stop': { grace: 4, preStop: 'hangs' },
  stubborn: { grace: 5, behaviour: 'stubborn' },
};

/** Cleans up whatever happens, unless the soak is dropping everything, and then rejects with the first thing that went wrong. */
export function liveThrough(soak: RunningSoak, recipe: Recipe, concurrency: number): Promise<void> {
  const { workloads, ending } = recipe;
  return asScript(soak, { mayDisturb: false }, async (script) => {
    const namespace = new Namespace(script, NAMESPACE_PREFIX);
    const planned = { run: RUN, namespace: namespace.name, concurrency, ...recordOfRecipe(recipe) };
    script.observed.recording.emit({ kind: 'plan', ...planned });
    const failures: unknown[] = [];
    const attempt = (work: Promise<unknown>) => work.catch((error: unknown) => failures.push(error));
    await Promise.all(workloads.map((workload) => attempt(bringUp(namespace, workload))));
    if (ending === 'whole') await attempt(namespace.delete().then(() => namespace.settled()));
    await attempt(namespace.empty());
    const volumes = namespace.volumes.made.map(({ state }) => state);
    await attempt(restoreNodes(soak, [...namespace.everyPod], volumes));
    await attempt(namespace.dispose());
    if (failures.length > 0) throw failures[0];
  });
}

async function bringUp(namespace: Namespace, workload: Workload): Promise<unknown> {
  const { script, pods, volumes, controllers } = namespace;
  switch (workload.kind) {
    case 'pod': {
      const { name, state } = await pods.create(shapeOf(script, workload.manner));
      // A drain or a power cut may end it first.
      const hasRun = () => isRunning(state) || state.deletions.length > 0 || isTerminal(state.record?.phase);
      return script.until(`pod ${name} runs`, hasRun);
    }
    case 'deployment':
      return (await controllers.deployment({ replicas: 2, ...shapeOf(script, workload.manner) })).running();
    case 'job':
      return (await controllers.job({ completions: 2 })).finished();
    case 'ends-by-itself': {
      const { summary, shape, minimumKubernetes = '1.0' } = ENDINGS[workload.ending];
      if (!atLeast(script.observed.cluster.kubernetes, minimumKubernetes)) return undefined;
      const volume = workload.volume ? await volumes.csi({ near: volumeWorkers(script.observed)[0] }) : undefined;
      const { name, state } = await pods.create({ ...SHAPES.stubborn, ...shape, volume });
      return script.until(
        `pod ${name} ${summary}`,
        () => isTerminal(state.record?.phase) || state.deletions.length > 0,
      );
    }
    case 'deleted-while-starting': {
      const pod = await pods.create({
        ...SHAPES.plain,
        volume: workload.volume ? await volumes.csi({ near: volumeWorkers(script.observed)[0] }) : undefined,
      });
      await sleep(workload.afterMs, undefined, { signal: script.signal });
      return pod.delete();
    }
    case 'stateful-set':
      return statefulSet(namespace, workload);
  }
}

/** Given two workers, its pod and volume move from the first to the second, if the driver allows. */
async function statefulSet(namespace: Namespace, workload: Workload & { kind: 'stateful-set' }): Promise<void> {
  const { script, volumes, controllers } = namespace;
  const { driver } = script.observed;
  const able = volumeWorkers(script.observed);
  // The plan knows which workers keep their power only if the driver runs on all of them.
  const block = workload.volume === 'block' && able.length === script.workers.length && !whyUnable(driver, ['block']);
  const [first, second] = workload.workers.map((index) => able[index % able.length]!);
  const volume = await (workload.volume === 'fibre-channel' && !driver
    ? volumes.fibreChannel()
    : volumes.csi({ near: first, block }));
  const shape = workload.stubborn ? SHAPES.stubborn : SHAPES.plain;
  const set = await controllers.statefulSet({ ...shape, volume, among: [first!] });
  const writer = await writerOf(namespace, volume);
  if (!second) return;
  if (!whyUnable(driver, ['attach', 'move'])) await set.placeNextOn(second);
  await new Pod(script, writer).delete();
  await writerOf(namespace, volume, writer);
}

/** It outwaits the deadline for a volume, which deleting the namespace any sooner would lift. */
function writerOf({ script, everyPod }: Namespace, volume: Volume, earlier?: PodState): Promise<PodState> {
  const hasSettled = (pod: PodState) =>
    (isRunning(pod) && pod.deletions.length === 0) || script.observed.recorder.breached(pod, 'volume-moves');
  const find = () =>
    [...everyPod].find((pod) => pod !== earlier && pod.record?.claims?.includes(volume.claim) && hasSettled(pod));
  return script.until(`a pod runs with pv/${volume.name}`, find, LONG_PATIENCE);
}

const shapeOf = ({ observed }: RunningScript, manner: keyof typeof SHAPES): PodShape =>
  SHAPES[manner === 'sidecar' && !atLeast(observed.cluster.kubernetes, SIDECARS_SINCE) ? 'plain' : manner];
