import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import type { ClusterNode } from '../../cluster/types.ts';
import { LONG_PATIENCE } from '../script/running-script.ts';
import type { PodState } from '../../../judging/world/state.ts';
import { NOT_FOUND } from '../script/send.ts';
import type { OwningNamespace } from '../script/owning-namespace.ts';
import { affinityFor, podSpec, SHAPE_FIELDS, type PodShape } from './pod-spec.ts';
import { isRunning, Pod } from './pod.ts';
import { type Fields, warnOfUnknownFields } from '../script/unknown-fields.ts';

export interface ControllerOptions extends PodShape {
  /** The scenario's workers by default. */
  among?: ClusterNode[];
}

const FIELDS: Fields<ControllerOptions> = { ...SHAPE_FIELDS, among: true };

export interface Deployment {
  /** Waits until all its replicas run, and gives them. */
  running(): Promise<Pod[]>;
  /** A PodDisruptionBudget over its pods. */
  limitDisruptions(maxUnavailable: number): Promise<void>;
}

export interface StatefulSet {
  running(): Promise<Pod>;
  /** Where its next pod goes. The present one stays. */
  placeNextOn(node: ClusterNode): Promise<void>;
  /** Waits for the pod that takes this one's identity. */
  successorOf(pod: Pod): Promise<Pod>;
}

export interface JobOptions extends ControllerOptions {
  completions?: number;
  /** The Job's own. `deadline` is its pods'. */
  activeDeadlineSeconds?: number;
}

export interface Job {
  running(): Promise<Pod>;
  /** As many pods as its completions have succeeded. */
  finished(): Promise<void>;
  /** It has a terminal condition. */
  ended(): Promise<void>;
}

/** The Deployments, StatefulSets and Jobs of one namespace. */
export class Controllers {
  readonly #namespace: OwningNamespace;
  #count = 0;

  constructor(namespace: OwningNamespace) {
    this.#namespace = namespace;
  }

  async deployment({ replicas = 1, ...options }: ControllerOptions & { replicas?: number } = {}): Promise<Deployment> {
    warnOfUnknownFields('controllers.deployment', { replicas, ...options }, { ...FIELDS, replicas: true });
    const { script, name: namespace } = this.#namespace;
    const { apps, policy } = script.observed.api;
    const { name, selector, template } = await this.#prepare('deployment', options, (name) =>
      apps.deleteNamespacedDeployment({ name, namespace }),
    );
    const body = { metadata: { name }, spec: { replicas, selector, template } };
    await script.send(`create ${name}`, () => apps.createNamespacedDeployment({ namespace, body }));
    return {
      running: () => this.#running(name, replicas),
      async limitDisruptions(maxUnavailable) {
        const budget = { metadata: { name }, spec: { maxUnavailable, selector } };
        await script.send(`limit disruptions of ${name}`, () =>
          policy.createNamespacedPodDisruptionBudget({ namespace, body: budget }),
        );
      },
    };
  }

  /** With one replica. */
  async statefulSet(options: ControllerOptions = {}): Promise<StatefulSet> {
    warnOfUnknownFields('controllers.statefulSet', options, FIELDS);
    const { script, name: namespace } = this.#namespace;
    const { apps, mergePatch } = script.observed.api;
    const { name, selector, template } = await this.#prepare('set', options, (name) =>
      apps.deleteNamespacedStatefulSet({ name, namespace }),
    );
    const body = {
      metadata: { name },
      spec: { serviceName: name, selector, template, updateStrategy: { type: 'OnDelete' } },
    };
    await script.send(`create ${name}`, () => apps.createNamespacedStatefulSet({ namespace, body }));
    return {
      running: async () => (await this.#running(name, 1))[0]!,
      async placeNextOn(node) {
        const patch = { spec: { template: { spec: { affinity: affinityFor([node]) } } } };
        await script.send(`move ${name}`, () =>
          apps.patchNamespacedStatefulSet({ name, namespace, body: patch }, mergePatch),
        );
      },
      successorOf: async (pod) => {
        const next = () => this.#podsOf(name).find((each) => each !== pod.state && each.goneAt === undefined);
        return new Pod(script, await script.witness(`${name} has replaced its pod`, next, LONG_PATIENCE));
      },
    };
  }

  async job(all: JobOptions = {}): Promise<Job> {
    warnOfUnknownFields('controllers.job', all, { ...FIELDS, completions: true, activeDeadlineSeconds: true });
    const { completions = 1, activeDeadlineSeconds, ...options } = all;
    const { script, name: namespace } = this.#namespace;
    const { batch } = script.observed.api;
    const remove = (name: string) =>
      batch.deleteNamespacedJob({ name, namespace, body: { propagationPolicy: 'Background' } });
    const shape = { behaviour: 'succeeds', restartPolicy: 'Never', ...options } as const;
    const { name, template } = await this.#prepare('job', shape, remove);
    const body = { metadata: { name }, spec: { completions, activeDeadlineSeconds, template } };
    await script.send(`create ${name}`, () => batch.createNamespacedJob({ namespace, body }));
    const finished = () =>
      this.#podsOf(name).filter(({ record }) => record?.phase === 'Succeeded').length >= completions;
    const hasEnded = () => {
      const job = script.world.stored.ofKind('Job', namespace).find(({ record }) => record.name === name)?.record.job;
      return (job?.conditions.Complete ?? job?.conditions.Failed) !== undefined;
    };
    return {
      running: async () => (await this.#running(name, 1))[0]!,
      ended: async () => {
        await script.witness(`${name} is Complete or Failed`, hasEnded);
      },
      finished: async () => {
        await script.witness(`${name} has finished`, finished);
      },
    };
  }

  async #prepare(kind: string, { among, ...shape }: ControllerOptions, remove: (name: string) => Promise<unknown>) {
    const { script } = this.#namespace;
    const name = `${kind}-${++this.#count}`;
    const labels = { app: name };
    const template: V1PodTemplateSpec = {
      metadata: { labels },
      spec: podSpec(shape, script.observed.cluster.workloadImage, among ?? script.workers),
    };
    await this.#namespace.readyFor(shape);
    this.#namespace.beforeEmptying.push(async () => {
      await script.send(`delete ${name}`, () => remove(name), [NOT_FOUND]);
    });
    return { name, selector: { matchLabels: labels }, template };
  }

  #podsOf(name: string): PodState[] {
    return [...this.#namespace.everyPod].filter(({ record }) => record?.name.startsWith(`${name}-`));
  }

  async #running(name: string, replicas: number): Promise<Pod[]> {
    const { script } = this.#namespace;
    const states = await script.witness(`${name} runs`, () => {
      const running = this.#podsOf(name).filter((pod) => pod.deletions.length === 0 && isRunning(pod));
      return running.length >= replicas && running;
    });
    return states.map((state) => new Pod(script, state));
  }
}
