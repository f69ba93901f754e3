// Faults on a CSI driver's node plugin and controller. A third party's stays where it is deployed: its containers are
// killed, and to keep it away the kubelet's calls to make new ones are held.
import { driverSockets, KUBELET_ROOT } from '../../../agent/paths.ts';
import { pluginsOf } from '../../../judging/world/drivers.ts';
import { liveContainers, podName } from '../../../judging/world/queries.ts';
import type { PodState } from '../../../judging/world/state.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { driverPods, isOfDaemonSet, pluginsIn, type Role } from '../script/driver.ts';
import { LONG_PATIENCE, type RunningScript } from '../script/running-script.ts';
import { CONFLICT, NOT_FOUND, send } from '../script/send.ts';
import { Skip } from '../script/skip.ts';
import { lasting, momentary, type FaultRecord, type Injection } from './definition.ts';

type Verb = 'stop' | 'kill';

/** Its containers have only just been killed, and a sidecar that ignores SIGTERM would keep the driver away for longer. */
const REPLACEMENT_GRACE_SECONDS = 5;

export const stopDriver = lasting({
  ...onNodePlugin('stop'),
  summary: "Ends a node's CSI plugins as a crash would, and keeps them away.",
  alsoCalled: ['restart-driver'],
});

export const killDriver = momentary({
  ...onNodePlugin('kill'),
  summary: "Ends a node's CSI plugins as a crash would, and lets them start again.",
});

export const stopDriverController = lasting({
  ...onController('stop'),
  summary: "Sends the containers of a third party's CSI controller SIGKILL, and keeps them away.",
});

export const killDriverController = momentary({
  ...onController('kill'),
  summary: "Sends the containers of a third party's CSI controller SIGKILL, and lets them start again.",
});

/** A fault of another kind, such as a reboot or a taint, may have taken the driver of --driver away too. */
export async function driverIsBack(script: RunningScript, { name: node }: ClusterNode): Promise<void> {
  const { driver } = script.observed;
  if (!driver?.workers.includes(node)) return;
  const serves = () =>
    pluginsOf(script.world, driver.name, 'node').some((each) => each.node.name === node && each.serving);
  await script.until(`the driver is back on ${node}`, serves, LONG_PATIENCE);
}

function onNodePlugin(verb: Verb) {
  function plan(script: RunningScript, node: ClusterNode): Omit<Injection<never>, 'handle'> {
    const { recording, driver } = script.observed;
    const pods = driverPods(script.world, 'node', driver?.name).filter((pod) => pod.node!.name === node.name);
    if (driver && pods.length === 0) throw new Skip(`the driver has no pod on ${node.name}`);
    const theirs = { node, detail: `${verb} the CSI driver on ${node.name}`, ...killing(script, verb, 'node', pods) };
    if (driver) return theirs;
    return {
      ...theirs,
      stopsDriver: true,
      act: (id: string) => Promise.all([recording.agent(node.name).setDriver({ running: false }), theirs.act(id)]),
      confirm: () =>
        Promise.all([script.exec(node, ['test', '!', '-S', driverSockets(KUBELET_ROOT).endpoint]), theirs.confirm()]),
    };
  }
  async function heal(script: RunningScript, record: FaultRecord) {
    await script.observed.recording.agent(record.node).setDriver({ running: true });
    await bringBack(script, 'node', record);
  }
  return { recordedAs: `${verb}-driver`, reach: 'node' as const, parameters: ['node'], plan, heal };
}

function onController(verb: Verb) {
  function plan(script: RunningScript) {
    const { cluster, driver } = script.observed;
    const pods = driverPods(script.world, 'controller', driver?.name);
    if (pods.length === 0) throw new Skip("no third party's CSI controller is known: install one with --driver");
    const detail = `${verb} the CSI controller in ${pods.map(podName).join(' and ')}`;
    // Like the control plane, it serves every scenario.
    return { node: cluster.controlPlane, detail, ...killing(script, verb, 'controller', pods) };
  }
  const heal = (script: RunningScript, record: FaultRecord) => bringBack(script, 'controller', record);
  return { recordedAs: `${verb}-driver-controller`, reach: 'control-plane' as const, parameters: [], plan, heal };
}

function killing(script: RunningScript, verb: Verb, role: Role, pods: PodState[]) {
  const { recording } = script.observed;
  let victims: PodState['containers'] = [];
  async function act(id: string) {
    for (const [index, { record, node }] of verb === 'stop' ? pods.entries() : []) {
      const pod = { namespace: record!.namespace, name: record!.name };
      const rule = { id: ruleOf(id, index), methods: ['CreateContainer'], pod };
      await recording.agent(node!.name).arm({ ...rule, when: 'before', action: { do: 'hold' } });
    }
    await recording.caughtUp();
    victims = pods.flatMap(liveContainers);
    if (pods.length > 0 && victims.length === 0) throw new Error('it was not running');
    // A sidecar may end by itself once the plugin has, and then `kill` fails.
    for (const pod of pods) {
      const pids = liveContainers(pod).map(({ pid }) => String(pid));
      await recording.agent(pod.node!.name).run({ argv: ['kill', '-KILL', ...pids] });
    }
  }
  const isDead = () => victims.every(({ diedAt }) => diedAt !== undefined);
  const isAway = () => pods.every((pod) => liveContainers(pod).length === 0 && !serves(script, role, pod.uid));
  const confirm = () => script.until("the driver's containers are dead", verb === 'stop' ? isAway : isDead);
  return { driverPods: pods.length > 0 ? pods.map(({ uid }) => uid) : undefined, act, confirm };
}

async function bringBack(script: RunningScript, role: Role, { id, driverPods = [] }: FaultRecord): Promise<void> {
  const { world, observed } = script;
  const { api, recording, broken } = observed;
  const one = async (uid: string, index: number) => {
    const pod = world.pods.get(uid);
    if (!pod?.record || !pod.node) return;
    const { node, record } = pod;
    // Another fault stands, which will be healed later.
    const mustWait = () => NO_START.some((name) => node.conditions.until(name) === Infinity);
    if (node.conditions.until('node-off') !== Infinity)
      await recording.agent(node.name).disarm({ id: ruleOf(id, index) });
    const until = (condition: () => boolean) =>
      script.until(`pod ${record.name} of the driver is back`, () => mustWait() || condition(), LONG_PATIENCE, broken);
    const isBack = (each: PodState) => runsAll(each) && serves(script, role, each.uid);
    const isReplaced = () =>
      [...world.pods.values()].some(
        (each) =>
          each.firstSeenAt > pod.firstSeenAt &&
          each.record?.owner?.uid === record.owner?.uid &&
          (!isOfDaemonSet(pod) || each.node === node) &&
          isBack(each),
      );
    // Each kill doubles the kubelet's back-off, up to five minutes. A DaemonSet's new pod has none, and the same node.
    const isBackingOff = () =>
      isOfDaemonSet(pod) && pod.record!.containers.some(({ reason }) => reason === 'CrashLoopBackOff');
    await until(() => isBack(pod) || isBackingOff() || pod.deletions.length > 0);
    if (mustWait() || (isBack(pod) && pod.deletions.length === 0)) return;
    const { name, namespace } = record;
    const gracePeriodSeconds = Math.min(record.grace, REPLACEMENT_GRACE_SECONDS);
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', gracePeriodSeconds, preconditions: { uid } };
    const request = () => api.core.deleteNamespacedPod({ name, namespace, body });
    await send(`delete pod ${name}`, request, { signal: broken, expected: [NOT_FOUND, CONFLICT] });
    await until(isReplaced);
  };
  await Promise.all(driverPods.map(one));
}

const NO_START = ['node-off', 'kubelet-down', 'runtime-down', 'partition'] as const;

const ruleOf = (fault: string, index: number): string => (index === 0 ? fault : `${fault}-${index + 1}`);

const serves = ({ world }: RunningScript, role: Role, uid: string): boolean =>
  pluginsIn(world, role).some(({ serving, pods }) => serving && pods.includes(uid));

const runsAll = (pod: PodState): boolean =>
  pod.record!.containers.every(
    ({ role, name }) => role === 'init' || liveContainers(pod).some((live) => live.name === name),
  );
