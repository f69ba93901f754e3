// A preStop hook over HTTP is no call to the runtime, so only the kubelet's log says that it was never sent, or
// sent in the clear. Part of grace-period-honoured.
import type { EventOf } from '../../history/events.ts';
import { podsIn } from '../world/endings.ts';
import { podLabel } from '../world/queries.ts';
import type { World } from '../world/world.ts';
import type { Finding } from './invariant.ts';
import { hasLostSandbox } from './shown-phase.ts';

const FAILED = /"HTTP lifecycle hook for Container in Pod failed" err="(.*) containerName="([^"]+)" pod=("[^"]+")/;
/** The request's own failure, or a port that the pod's author misnamed. */
const NOT_THE_KUBELETS = /\bGet \\?"?https?:|couldn't find port/;
const IN_THE_CLEAR = /\bGet \\?"?http:/;

export function unsentHook(world: World, { line, node }: EventOf<'log'>): Finding | undefined {
  const [, error, containerName, name] = FAILED.exec(line) ?? [];
  if (error === undefined) return undefined;
  const [pod] = podsIn(world, world.node(node), name!);
  const container = pod?.containers.findLast((each) => each.name === containerName);
  if (!pod || container?.spec?.preStopAction !== 'httpGet') return undefined;
  // The line is the same for a postStart hook.
  if (pod.deletions.length + pod.endings.length === 0) return undefined;
  const hook = `the preStop hook of container ${containerName} of ${podLabel(pod)}`;
  const about: Omit<Finding, 'clause' | 'message'> = { subject: { pods: [pod], container }, needs: ['pod', 'log'] };
  if (container.spec.preStopEncrypted && !container.spec.postStart && IN_THE_CLEAR.test(error))
    return { ...about, clause: 'hook-unencrypted', message: `${hook} asks for HTTPS, and was sent as plain HTTP` };
  // With its sandbox gone it has no address.
  if (NOT_THE_KUBELETS.test(error) || hasLostSandbox(pod)) return undefined;
  return { ...about, clause: 'hook-unsent', message: `${hook} was never sent: ${error.split(/[:"]/)[0]}` };
}
