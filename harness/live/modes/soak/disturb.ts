// Carries out the plan's faults, in order. One that is due while another still stands comes late.
import { atLeast } from '../../../judging/kubernetes/version.ts';
import { builtInScenarios } from '../../scenario/built-in.ts';
import { perform } from '../../scenario/perform.ts';
import { checkScenario, type Scenario, type ScenarioContext } from '../../scenario/scenario.ts';
import { ROUND, type PlannedFault, type SafeFault } from './plan.ts';
import { healOutstanding } from './repair.ts';
import { SAFE_SCRIPTS } from './safe-faults.ts';
import { RUN, type RunningSoak } from './running-soak.ts';

/** Rejects if a fault cannot be healed, as nothing could be judged on that node again. */
export async function disturb(soak: RunningSoak, plan: Iterable<PlannedFault>): Promise<void> {
  const { observed, signal } = soak;
  const suite = await builtInScenarios();
  for (const fault of plan) {
    await observed.waits.until(() => soak.position() >= fault.at || soak.isWindingDown(), Infinity, signal);
    if (soak.isWindingDown()) return;
    const scenario = suite.find(({ id }) => id === fault.name) ?? safeScenario(soak, fault);
    // Catching up any later would eat the calm in which deadlines run out.
    const isStale = soak.position() > fault.at + ROUND / 4;
    if (isStale) soak.note(`Passed over the fault ${fault.name}: those before it took too long`);
    else if (atLeast(observed.cluster.kubernetes, scenario.minimumKubernetes ?? '1.0'))
      await soak.inTurn(() => carryOut(soak, scenario, fault));
  }
}

async function carryOut(soak: RunningSoak, scenario: Scenario, { name, worker }: PlannedFault): Promise<void> {
  const { observed, signal } = soak;
  signal.throwIfAborted();
  const victim = observed.cluster.workers[worker]!;
  const workers = [victim, ...observed.cluster.workers.filter((node) => node !== victim)].slice(0, scenario.workers);
  const lease = { workers, exclusive: workers, release() {}, leave() {} };
  const { outcome, reason } = await perform(observed, scenario, lease, { run: RUN, signal, catchAll: true });
  signal.throwIfAborted();
  if (outcome !== 'failed') return;
  soak.note(`The fault ${name} on ${victim.name} did not go as planned: ${reason}`);
  await healOutstanding(soak);
}

function safeScenario({ observed: { recorder } }: RunningSoak, { name, holdMs }: PlannedFault): Scenario {
  async function run(context: ScenarioContext<2>) {
    await SAFE_SCRIPTS[name as SafeFault](context, () => {
      const until = recorder.clock.now() + holdMs;
      return context.witness(`${name} has had its time`, () => recorder.clock.now() >= until);
    });
    // A fault returns only once it has seen its effect, and that is all that this script is about.
    await context.witness(`${name} has landed`, () => true);
  }
  return checkScenario({ id: `soak/${name}`, title: name, workers: 2, disturbs: 'cluster', run });
}
