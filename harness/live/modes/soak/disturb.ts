// Carries out the plan's faults, in order. One that is due while another still stands comes late.
import { atLeast } from '../../../judging/kubernetes/version.ts';
import { builtInScenarios } from '../../scenario/built-in.ts';
import { faultNamed, injectNamed, standFor } from '../../scenario/faults/by-name.ts';
import { perform } from '../../scenario/perform.ts';
import { checkScenario, type Scenario, type ScenarioContext } from '../../scenario/scenario.ts';
import { servesAllFrom, whyUnable } from '../../scenario/script/driver.ts';
import { isApiAway } from '../../scenario/script/send.ts';
import { LATEST, type PlannedFault } from './plan.ts';
import { recordOfFault } from './records.ts';
import { healOutstanding } from './repair.ts';
import { RUN, volumeWorkers, type RunningSoak } from './running-soak.ts';

/** Rejects if a fault cannot be healed, as nothing could be judged on that node again. */
export async function disturb(soak: RunningSoak, plan: Iterable<PlannedFault>): Promise<void> {
  const { observed, signal } = soak;
  const suite = await builtInScenarios();
  for (const fault of plan) {
    const isDue = () => soak.position() >= fault.at && !isApiAway(observed.recorder.world);
    await observed.waits.until(() => isDue() || soak.isWindingDown(), Infinity, signal);
    if (soak.isWindingDown()) return;
    const scenario = suite.find(({ id }) => id === fault.name) ?? safeScenario(fault);
    const unfit =
      soak.position() > fault.at + LATEST ? 'its time has gone by' : whyUnable(observed.driver, scenario.needs);
    if (unfit) soak.note(`Passed over the fault ${fault.name}: ${unfit}`);
    else if (atLeast(observed.cluster.kubernetes, scenario.minimumKubernetes ?? '1.0'))
      await soak.inTurn(() => carryOut(soak, scenario, fault));
  }
}

async function carryOut(soak: RunningSoak, scenario: Scenario, fault: PlannedFault): Promise<void> {
  const { name, worker } = fault;
  const { observed, signal } = soak;
  signal.throwIfAborted();
  const able = volumeWorkers(observed);
  const { driver, recorder } = observed;
  const unspared = able.filter((node) => !driver || !servesAllFrom(recorder.world, driver, node.name));
  const victim = unspared[worker % unspared.length] ?? able[worker % able.length]!;
  const workers = [...new Set([victim, ...able, ...observed.cluster.workers])].slice(0, scenario.workers);
  const lease = { workers, exclusive: workers, release() {}, leave() {} };
  const run: Scenario['run'] = (context) => {
    const record = recordOfFault(fault, victim.name);
    const namespace = record.work.length > 0 ? context.namespace.name : undefined;
    observed.recording.emit({ kind: 'plan', run: RUN, namespace, ...record });
    return scenario.run(context);
  };
  const { outcome, reason } = await perform(observed, { ...scenario, run }, lease, {
    run: RUN,
    signal,
    catchAll: true,
  });
  signal.throwIfAborted();
  if (outcome === 'skipped') soak.note(`Passed over the fault ${name}: ${reason}`);
  if (outcome !== 'failed') return;
  soak.note(`The fault ${name} on ${victim.name} did not go as planned: ${reason}`);
  await healOutstanding(soak);
}

/** Its first worker is the one to hit. */
function safeScenario(fault: PlannedFault): Scenario {
  const { name } = fault;
  async function run(context: ScenarioContext<2>) {
    const { recordedAs } = faultNamed(name);
    let hasLanded = false;
    const stopListening = context.namespace.script.observed.recorder.listen((event) => {
      hasLanded ||= event.kind === 'fault' && event.name === recordedAs && event.stage === 'landed';
    });
    await injectSafeFault(context, fault)
      .then(() => context.witness(`${name} has landed`, () => hasLanded))
      .finally(stopListening);
  }
  return checkScenario({ id: `soak/${name}`, title: name, workers: 2, disturbs: 'cluster', run });
}

/** A fault on a pod or a volume gets one of its own, as those of the churn may go at any moment. */
async function injectSafeFault(context: ScenarioContext<2>, { name, holdMs }: PlannedFault): Promise<void> {
  const { workers, namespace, pods, volumes, faults } = context;
  const { script } = namespace;
  const [node] = workers;
  if (name === 'kill-sandbox') return faults.killSandbox(await pods.start({ on: node }));
  if (name !== 'busy-mount') return (await injectNamed(script, name, node))(holdMs);
  const volume = await volumes.any();
  const writer = await pods.start({ on: node, volume });
  const busy = await faults.holdMountBusy(node, volume);
  await writer.delete();
  await busy.refusedAnUnmount();
  await standFor(script, name, holdMs);
}
