import { setTimeout as sleep } from 'node:timers/promises';
import type { CoreV1Event, V1DaemonSet, V1Pod } from '@kubernetes/client-node';
import { EnvironmentError } from '../../../errors.ts';
import type { ProgressMonitor } from '../types.ts';
import {
  labelQuery,
  namespaceOf,
  ownsNamespace,
  PRIORITY_CLASSES,
  priorityClassOf,
  type Installation,
} from './objects.ts';
import { create, itemsAt, type Requester } from './requests.ts';

const TIMING = { pollMs: 1000, patienceMs: 120_000, forRefusalMs: 10_000 };
/** Reasons for which a container does not start, and that waiting will not mend. */
const HOPELESS = /ImagePullBackOff|ErrImageNeverPull|InvalidImageName|CrashLoopBackOff|CreateContainer/;
const QUOTED_CHARACTERS = 300;

/** Waits until an agent runs on each of the `ready` nodes, or cannot. It is a failure only if none does. */
export async function install(
  api: Requester,
  daemonSet: V1DaemonSet,
  ready: string[],
  { signal, progress }: ProgressMonitor,
  timing = TIMING,
): Promise<void> {
  const installation = daemonSet.metadata as Installation;
  const { name, namespace } = installation;
  await create(api, `make the PriorityClass ${name}`, PRIORITY_CLASSES, priorityClassOf(installation));
  if (ownsNamespace(installation))
    await create(api, `make the namespace ${name}`, '/api/v1/namespaces', namespaceOf(installation));
  await create(api, `make the DaemonSet ${name}`, `/apis/apps/v1/namespaces/${namespace}/daemonsets`, daemonSet);

  const began = performance.now();
  for (;;) {
    await sleep(timing.pollMs, undefined, { signal });
    const waited = performance.now() - began;
    const pods = await itemsAt<V1Pod>(api, 'the agents', `/api/v1/namespaces/${namespace}/pods?${labelQuery(name)}`);
    // A new namespace has no service account for a moment, and admits no pod until it has.
    const refusal = pods.length === 0 && waited > timing.forRefusalMs && (await refusalOf(api, installation));
    if (refusal) throw new EnvironmentError(`The cluster refuses the agents' pods: ${refusal}`);
    const late = ready
      .map((node) => ({ node, pod: pods.find((pod) => nodeOf(pod) === node) }))
      .filter(({ pod }) => !pod?.status?.containerStatuses?.[0]?.state?.running)
      .map(({ node, pod }) => ({ node, why: whyNotRunning(pod) }));
    if (waited < timing.patienceMs && !late.every(({ why }) => HOPELESS.test(why))) continue;
    if (late.length === ready.length)
      throw new EnvironmentError(`No agent started. On ${late[0]!.node}: ${late[0]!.why}`);
    for (const { node, why } of late) progress(`The agent on ${node} has not started: ${why}`);
    return;
  }
}

/** Until it is scheduled, a DaemonSet's pod names its node only in its affinity. */
const nodeOf = ({ spec }: V1Pod): string | undefined =>
  spec?.nodeName ??
  spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms[0]?.matchFields?.[0]
    ?.values?.[0];

function whyNotRunning(pod: V1Pod | undefined): string {
  if (!pod?.status) return 'the DaemonSet has made no pod for it';
  const { containerStatuses: [container] = [], conditions = [], phase, message } = pod.status;
  const waiting = container?.state?.waiting;
  const words = container?.lastState?.terminated?.message ?? waiting?.message ?? message;
  const unscheduled = conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  return [waiting?.reason ?? phase, words ?? unscheduled?.message]
    .filter(Boolean)
    .join(': ')
    .slice(0, QUOTED_CHARACTERS);
}

async function refusalOf(api: Requester, { name, namespace }: Installation): Promise<string | undefined> {
  const fields = encodeURIComponent(`involvedObject.name=${name},reason=FailedCreate`);
  const path = `/api/v1/namespaces/${namespace}/events?fieldSelector=${fields}`;
  const events = await itemsAt<CoreV1Event>(api, "the DaemonSet's events", path);
  return events.find(({ message = '' }) => !/serviceaccount .* not found/.test(message))?.message;
}
