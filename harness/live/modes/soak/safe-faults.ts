// How each safe fault is carried out. Whatever still stands when one returns is healed by whoever ran it.
import type { CallFaultOptions } from '../../scenario/faults/calls.ts';
import type { ScenarioContext } from '../../scenario/scenario.ts';
import type { SafeFault } from './plan.ts';

const STOPS = ['StopContainer', 'StopPodSandbox'];
const UNMOUNTS = ['NodeUnpublishVolume', 'NodeUnstageVolume'];
const UNAVAILABLE = { do: 'answer', code: 'Unavailable' } as const;
const SLOW_CALL_MS = 3000;

/** The first worker is the one to hit. `hold` waits for as long as the plan says. */
type Script = (context: ScenarioContext<2>, hold: () => Promise<void>) => Promise<unknown>;

const catching =
  (rule: CallFaultOptions): Script =>
  ({ workers: [node], faults }, hold) =>
    faults.catchCalls(node, rule).then(hold);

export const SAFE_SCRIPTS: Record<SafeFault, Script> = {
  'restart-kubelet': ({ workers: [node], faults }) => faults.restartKubelet(node),
  'kill-kubelet': ({ workers: [node], faults }) => faults.killKubelet(node),
  'stop-kubelet': ({ workers: [node], faults }, hold) => faults.stopKubelet(node).then(hold),
  'pause-kubelet': ({ workers: [node], faults }, hold) => faults.pauseKubelet(node).then(hold),
  'restart-runtime': ({ workers: [node], faults }) => faults.restartRuntime(node),
  'kill-runtime': ({ workers: [node], faults }) => faults.killRuntime(node),
  'pause-runtime': ({ workers: [node], faults }, hold) => faults.pauseRuntime(node).then(hold),
  'restart-controller-manager': ({ faults }) => faults.restartControllerManager(),
  partition: ({ workers: [node], faults }, hold) => faults.partition(node).then(hold),
  'power-cut': ({ workers: [node], faults }, hold) => faults.killNode(node).then(hold),
  drain: ({ workers: [node], nodes }, hold) => nodes.drain(node).then(hold),
  'stop-driver': ({ workers: [node], faults }, hold) => faults.stopDriver(node).then(hold),
  'slow-calls': catching({ methods: [...STOPS, ...UNMOUNTS], action: { do: 'delay', ms: SLOW_CALL_MS } }),
  'failing-stops': catching({ methods: STOPS, action: UNAVAILABLE }),
  'failing-unmounts': catching({ methods: UNMOUNTS, action: UNAVAILABLE }),
  'failing-detach': catching({ methods: ['ControllerUnpublishVolume'], action: UNAVAILABLE }),
  async 'kill-sandbox'({ workers: [node], pods, faults }) {
    await faults.killSandbox(await pods.start({ on: node }));
  },
  async 'busy-mount'({ workers: [node], pods, volumes, faults }, hold) {
    const volume = await volumes.fibreChannel();
    const writer = await pods.start({ on: node, volume });
    const busy = await faults.holdMountBusy(node, volume);
    await writer.delete();
    await busy.refusedAnUnmount();
    await hold();
  },
};
