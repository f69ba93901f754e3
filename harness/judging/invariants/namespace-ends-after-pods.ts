// A deleted namespace loses its pods first, then what they rely on, and goes last.
// https://github.com/kubernetes/enhancements/tree/master/keps/sig-api-machinery/5080-ordered-namespace-deletion
import { RELIED_ON } from '../../history/objects.ts';
import { NAMESPACE_DELAY } from '../kubernetes/timers.ts';
import type { Change } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import { controllerCheck, type Debt, type Suspicion } from './controller-check.ts';
import type { Invariant } from './invariant.ts';
import { about, hasListed, isUnfinished, label, writeBy } from './stored-queries.ts';

const CONTROLLER = 'namespace-controller';
/** Every namespace has these, so before the order was promised each deletion with a slow pod would be a finding. */
const IN_EVERY_NAMESPACE = ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'];

export const namespaceEndsAfterPods: Invariant = {
  promise: 'A deleted namespace loses its pods before its other objects, and goes last.',
  needs: ['pod', 'namespace', 'object', 'audit'],
  watch: (world, report) =>
    controllerCheck(world, {
      judges: {
        namespace: ({ terminatingAt = Infinity, lastPodGoneAt }) =>
          lastPodGoneAt >= terminatingAt && hasListed(world, 'ConfigMap'),
      },
      suspect(change) {
        if (!change.gone) return [];
        if (change.object.record.kind !== 'Namespace') return contentsFirst(world, change);
        if (!world.heardAt.has('write'))
          report.unchecked(
            about(world, change.object),
            "who deleted what, as the audit log shows no controller's writes",
          );
        return namespaceFirst(world, change);
      },
      owed: () => unreportedFinalizers(world),
    }),
};

function* contentsFirst(world: World, { object }: Change): Iterable<Suspicion> {
  const { kind, namespace, name } = object.record;
  if (!RELIED_ON.some((each) => each === kind) || IN_EVERY_NAMESPACE.includes(`${kind}/${name}`)) return;
  const pod = world.stored.ofKind('Pod', namespace).find(isUnfinished);
  if (!pod) return;
  yield {
    clause: 'contents-first',
    subject: about(world, object, pod),
    by: { ...writeBy(CONTROLLER, ['delete', 'deletecollection'], object), name: undefined },
    message: `the namespace controller deleted ${label(object)} before ${label(pod)} had ended`,
  };
}

function* namespaceFirst(world: World, { object }: Change): Iterable<Suspicion> {
  const { name } = object.record;
  const left = [...world.stored.kinds].flatMap((kind) => world.stored.ofKind(kind, name))[0];
  if (!left) return;
  yield {
    clause: 'namespace-first',
    subject: about(world, left),
    by: { controller: CONTROLLER, verbs: ['update'], resource: 'namespaces', name },
    message: `namespace/${name} was removed while ${label(left)} was still in it`,
  };
}

/** Its conditions are how a user learns what holds it. https://github.com/kubernetes/kubernetes/pull/82189 */
function* unreportedFinalizers(world: World): Iterable<Debt> {
  for (const [name, { record, terminatingAt }] of world.namespaces) {
    if (terminatingAt === undefined || record.conditions) continue;
    const pod = world.stored
      .ofKind('Pod', name)
      .find((each) => each.record.terminating && each.record.finalizers && !isUnfinished(each));
    if (!pod) continue;
    yield {
      clause: 'finalizer-unreported',
      uid: pod.record.uid,
      subject: about(world, pod),
      message: `namespace/${name} did not say that a finalizer of ${label(pod)} held it`,
      timers: NAMESPACE_DELAY,
    };
  }
}
