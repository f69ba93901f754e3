// One attempt at one scenario: its script, and the cleaning up after it.
import type { ClusterNode } from '../cluster/types.ts';
import { messageOf } from '../../errors.ts';
import { answerForDriver } from './faults/answer-for-driver.ts';
import { faultsFor } from './faults/table.ts';
import { driverIsBack } from './faults/driver.ts';
import { isContested, restoreNode } from './faults/restore.ts';
import type { EventOf } from '../../history/events.ts';
import { SECOND } from '../../judging/kubernetes/timers.ts';
import { holdingsOf } from '../../judging/world/queries.ts';
import type { PodState } from '../../judging/world/state.ts';
import { adoptFor } from './adopt.ts';
import { apply } from './apply.ts';
import { expectFor } from './expect.ts';
import { podAccessFor } from './pod-access.ts';
import { Namespace } from './namespace.ts';
import { nodesFor } from './nodes.ts';
import type { Scenario, ScenarioContext } from './scenario.ts';
import { Skip } from './script/skip.ts';
import { LONG_PATIENCE, RunningScript, type ScriptOptions } from './script/running-script.ts';
import type { ObservedCluster } from './script/observed-cluster.ts';
import { warnOfUnknownFields } from './script/unknown-fields.ts';

/** Every wait in the harness ends by itself. This is for a script that awaits something else. */
const LONGEST_SCRIPT = 30 * 60 * SECOND;
const LONGEST_PREFIX = 40;

export type Outcome = Pick<EventOf<'end'>, 'outcome' | 'reason'>;

/** The workers that a scenario is given. A caller that runs one at a time needs no scheduler, and can make this up. */
export interface Held<Node = ClusterNode> {
  workers: Node[];
  exclusive: Node[];
  /** It has had the cluster to itself, and from now on needs only its workers. */
  admitOthers?(): void;
  /** Frees the workers. Those in `retire` are never leased again. */
  release(retire?: Node[]): void;
}

/** Releases the lease's workers as soon as they are clean. */
export async function perform(
  observed: ObservedCluster,
  scenario: Scenario,
  lease: Held,
  options: Pick<ScriptOptions, 'run' | 'signal' | 'onStep' | 'catchAll'>,
): Promise<Outcome> {
  const disturbs =
    scenario.disturbs === 'cluster' ? [...lease.exclusive, observed.cluster.controlPlane] : lease.exclusive;
  const script = new RunningScript(observed, { ...options, workers: lease.workers, disturbs });
  const namespaces: Namespace[] = [];
  const failures: string[] = [];
  const attempt = (work: () => Promise<unknown>) =>
    work().catch(
      (error: unknown) =>
        void failures.push(script.signal.aborted ? messageOf(error) : `while cleaning up, ${messageOf(error)}`),
    );
  script.lease({ nodes: disturbs.map(({ name }) => name) });

  const stopAnswering = answerForDriver(script, () => namespaces.flatMap(({ volumes }) => volumes.made));
  const outcome = await runScript(scenario, script, contextFor(scenario, script, lease, namespaces));
  script.scriptEnded = true;
  script.skipped = outcome.outcome === 'skipped';
  script.restart();
  await attempt(() =>
    script.until('the judge has had its look', () => !isContested(script, podsIn(namespaces), volumesIn(namespaces))),
  );
  failures.push(...(await script.healAll()));
  await attempt(async () => {
    await Promise.all(namespaces.map((namespace) => namespace.empty()));
    await Promise.all(lease.workers.map((node) => handBack(script, node, namespaces)));
  });
  stopAnswering();
  failures.push(...(await script.healAll()));
  lease.release(failures.length > 0 ? lease.exclusive : []);
  await attempt(() => Promise.all(namespaces.map((namespace) => namespace.dispose())));
  script.close();
  return outcome.outcome === 'failed' || failures.length === 0 ? outcome : { outcome: 'failed', reason: failures[0] };
}

async function runScript(scenario: Scenario, script: RunningScript, context: ScenarioContext): Promise<Outcome> {
  try {
    const hung = script.until('the end of the script', () => false, LONGEST_SCRIPT);
    await Promise.race([hung, scenario.run(context)]);
    if (!script.witnessed) throw new Error('the script waited for no witness, so it proves nothing');
    return { outcome: 'completed' };
  } catch (error) {
    return { outcome: error instanceof Skip ? 'skipped' : 'failed', reason: messageOf(error) };
  }
}

function contextFor({ id }: Scenario, script: RunningScript, lease: Held, namespaces: Namespace[]): ScenarioContext {
  const newNamespace = () => {
    const namespace = new Namespace(script, id.split('/').at(-1)!.slice(0, LONGEST_PREFIX));
    namespaces.push(namespace);
    return namespace;
  };
  const namespace = newNamespace();
  const { pods, volumes, controllers } = namespace;
  return {
    workers: script.workers,
    namespace,
    pods,
    volumes,
    controllers,
    newNamespace,
    nodes: nodesFor(script),
    faults: faultsFor(script),
    api: script.observed.api,
    kubeconfig: script.observed.cluster.kubeconfig,
    workloadImage: script.observed.cluster.workloadImage,
    apply: (manifests) => apply(namespace, manifests),
    adopt: adoptFor(namespace),
    ...podAccessFor(script),
    expect: expectFor(namespace),
    witness: async (what, condition) => {
      await script.witness(what, () => {
        const holds: unknown = condition();
        if (holds instanceof Promise) throw new Error(`The condition of the witness "${what}" must not be async`);
        return Boolean(holds);
      });
    },
    async admitOthers() {
      await script.giveUpControlPlane();
      lease.admitOthers?.();
    },
    async repeat(options, step) {
      warnOfUnknownFields('repeat', options, { seconds: true, lanes: true });
      const { seconds, lanes } = options;
      const endsAt = script.world.now + seconds * SECOND;
      const { signal } = script;
      const lane = async () => {
        do await step();
        while (script.world.now < endsAt && !signal.aborted);
      };
      await Promise.all(Array.from({ length: lanes }, lane));
    },
  };
}

async function handBack(script: RunningScript, node: ClusterNode, namespaces: Namespace[]): Promise<void> {
  await restoreNode(script, node, podsIn(namespaces), volumesIn(namespaces));
  // The next scenario's faults could wipe a leak away before its deadline. Only collection is too slow to wait for.
  const isClean = (pod: PodState) =>
    pod.node?.name !== node.name ||
    script.observed.recorder.breached(pod) ||
    holdingsOf(pod).every(({ what }) => what === 'sandbox' || what === 'logs');
  await script.until(
    `${node.name} has cleaned up after the pods`,
    () => podsIn(namespaces).every(isClean),
    LONG_PATIENCE,
  );
  const ready = () => {
    const record = script.world.node(node.name).record;
    return record?.ready && !record.taints.some((key) => key.startsWith('node.kubernetes.io/'));
  };
  await script.until(`${node.name} is Ready`, ready);
  if (script.disturbs.includes(node)) await driverIsBack(script, node);
}

const podsIn = (namespaces: Namespace[]) => namespaces.flatMap(({ everyPod }) => [...everyPod]);
const volumesIn = (namespaces: Namespace[]) =>
  namespaces.flatMap(({ volumes }) => volumes.made.map(({ state }) => state));
