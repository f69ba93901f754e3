// Matches findings with the user's waivers. What the history does not say of an object matches nothing.
import { labelDigest } from '../../history/label-digest.ts';
import { volumesOf } from '../world/queries.ts';
import type { NamespaceState, PodState } from '../world/state.ts';
import type { Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import type { InvariantId } from './results.ts';
import { isWaiver, type Listed, type Waiver } from './waiver.ts';

/** How the namespace controller names the finalizers of a namespace's contents, custom resources included. */
const REMAINING_FINALIZER = /(\S+) in \d+ resource instances/g;

/** A pod, or a namespace that a finding without pods lies in. */
interface Scope {
  namespace?: string;
  labels: Record<string, string>;
}

export class Waivers {
  readonly #all: (Waiver & { place?: string })[];
  readonly #used = new Set<Waiver>();
  /** What a pod leaves behind can be found after its namespace has gone. */
  readonly #namespaces = new WeakMap<PodState, NamespaceState>();

  constructor(entries: readonly Listed[]) {
    this.#all = entries.filter(isWaiver);
  }

  notePod(world: World, uid: string): void {
    const pod = this.#all.length > 0 ? world.pods.get(uid) : undefined;
    const namespace = world.namespaces.get(pod?.record?.namespace ?? '');
    if (pod && namespace) this.#namespaces.set(pod, namespace);
  }

  /** Gives the first that matches. None of those that match is unused. */
  match(world: World, invariant: InvariantId, clause: string, subject: Subject): Waiver | undefined {
    const matching = this.#all.filter(
      (waiver) =>
        waiver.waive === invariant &&
        (waiver.clause ?? clause) === clause &&
        this.#scopesOf(world, subject).every((scope) => covers(waiver, scope)) &&
        (!waiver.finalizer || finalizersOf(world, subject).includes(waiver.finalizer)) &&
        (!waiver.driver || usesDriver(world, subject, waiver.driver)),
    );
    for (const waiver of matching) this.#used.add(waiver);
    return matching[0];
  }

  /** Nothing if there are no waivers at all. */
  unused(): string[] | undefined {
    if (this.#all.length === 0) return undefined;
    return this.#all
      .filter((waiver) => !this.#used.has(waiver))
      .map(({ place, waive, reason }) => [place, waive, reason].filter(Boolean).join(': '));
  }

  /** Never empty, so that a finding about a node does not match every namespace. */
  #scopesOf(world: World, { pods = [], volumes = [], namespace }: Subject): Scope[] {
    const named = (name?: string): Scope => ({
      namespace: name,
      labels: world.namespaces.get(name ?? '')?.record.labels ?? {},
    });
    if (pods.length > 0)
      return pods.map((pod) => ({
        namespace: pod.record?.namespace,
        labels: { ...this.#namespaces.get(pod)?.record.labels, ...pod.record?.labels },
      }));
    if (namespace) return [{ namespace: namespace.record.name, labels: namespace.record.labels ?? {} }];
    return volumes.length > 0 ? volumes.map(({ record }) => named(record?.claim?.split('/')[0])) : [named()];
  }
}

function covers({ namespace, labels = {} }: Waiver, scope: Scope): boolean {
  const pattern = namespace && new RegExp(`^${namespace.replaceAll(/\*+/g, '.*')}$`);
  if (pattern && (scope.namespace === undefined || !pattern.test(scope.namespace))) return false;
  return Object.entries(labels).every(([key, value]) => scope.labels[labelDigest(key)] === labelDigest(value));
}

function finalizersOf(world: World, { pods = [], volumes = [], others = [], namespace }: Subject): string[] {
  const stored = others.length === 0 ? [] : [...world.stored.all()];
  const named = stored.filter(({ record }) =>
    others.includes([record.kind.toLowerCase(), record.namespace, record.name].filter(Boolean).join('/')),
  );
  const objects = [...pods, ...volumes, ...named, ...(namespace ? [namespace] : [])];
  const remaining = namespace?.record.conditions?.find(({ type }) => type === 'NamespaceFinalizersRemaining');
  return [
    ...objects.flatMap(({ record }) => record?.finalizers ?? []),
    ...[...(remaining?.message ?? '').matchAll(REMAINING_FINALIZER)].map(([, name]) => name!),
  ];
}

function usesDriver(world: World, { pods = [], volumes = [] }: Subject, driver: string): boolean {
  return (volumes.length > 0 ? volumes : pods.flatMap((pod) => volumesOf(world, pod))).some(
    ({ record }) => record?.plugin === driver || record?.uniqueName?.startsWith(`kubernetes.io/csi/${driver}^`),
  );
}
