import { STATIC_POD_FOLDER } from '../../../agent/paths.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { Namespace } from '../namespace.ts';
import { podSpec, SHAPE_FIELDS, type PodShape } from './pod-spec.ts';
import { Pod } from './pod.ts';
import { warnOfUnknownFields } from '../unknown-fields.ts';

const FINALIZER = 'kube-teardown.test/hold';

export interface PodOptions extends PodShape {
  name?: string;
  /** It is bound to this node directly. Without it the scheduler picks one of the scenario's workers. */
  on?: ClusterNode;
  /** Its object stays until `removeFinalizers`. */
  finalizer?: boolean;
}

/** The bare pods of one namespace. */
export class Pods {
  readonly #namespace: Namespace;
  #count = 0;

  constructor(namespace: Namespace) {
    this.#namespace = namespace;
  }

  /** Returns once the API shows the pod. */
  async create(options: PodOptions = {}): Promise<Pod> {
    warnOfUnknownFields("a pod's options", options, { ...SHAPE_FIELDS, name: true, on: true, finalizer: true });
    const { script, name: namespace } = this.#namespace;
    const { name = `${options.volume ? 'writer' : 'pod'}-${++this.#count}`, on, finalizer } = options;
    const spec = podSpec(options, script.observed.cluster.workloadImage, on ? [on] : script.workers);
    spec.nodeName = on?.name;
    const body = { metadata: { name, finalizers: finalizer ? [FINALIZER] : undefined }, spec };
    const earlier = script.world.podsByName.get(`${namespace}/${name}`)?.at(-1);
    await this.#namespace.readyFor(options);
    await script.send(`create pod ${name}`, () => script.observed.api.core.createNamespacedPod({ namespace, body }));
    const pod = await this.#appeared(name, earlier);
    if (finalizer) this.#namespace.beforeEmptying.push(() => pod.removeFinalizers());
    return pod;
  }

  /** Returns once it runs. */
  async start(options: PodOptions = {}): Promise<Pod> {
    const pod = await this.create(options);
    await pod.running();
    return pod;
  }

  /** A pod that the kubelet runs from a file. `mirror` is what the API shows of it. */
  async startStatic(
    on: ClusterNode,
    shape: PodShape = {},
  ): Promise<{ mirror: Pod; removeManifest: () => Promise<void> }> {
    warnOfUnknownFields('pods.startStatic', shape, SHAPE_FIELDS);
    const { script, name: namespace } = this.#namespace;
    const name = `static-${++this.#count}`;
    const path = `${STATIC_POD_FOLDER}/${namespace}-${name}.json`;
    const spec = podSpec(shape, script.observed.cluster.workloadImage, [on]);
    const removeManifest = async () => {
      await script.exec(on, ['rm', '-f', path]);
    };
    await this.#namespace.made();
    this.#namespace.beforeEmptying.push(removeManifest);
    const manifest = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace }, spec });
    // The kubelet skips hidden files, so it never reads half of one.
    await script.exec(on, ['install', '-D', '/dev/null', `${STATIC_POD_FOLDER}/.${namespace}`]);
    await script.exec(on, ['tee', `${STATIC_POD_FOLDER}/.${namespace}`], manifest);
    await script.exec(on, ['mv', `${STATIC_POD_FOLDER}/.${namespace}`, path]);
    const mirror = await this.#appeared(`${name}-${on.name}`);
    await mirror.running();
    return { mirror, removeManifest };
  }

  /** Every pod that the namespace has had, whoever made it. */
  all(): Pod[] {
    return [...this.#namespace.everyPod].map((state) => new Pod(this.#namespace.script, state));
  }

  async #appeared(name: string, earlier?: object): Promise<Pod> {
    const { script, name: namespace } = this.#namespace;
    const state = await script.until(`pod ${name} in the API`, () => {
      const newest = script.world.podsByName.get(`${namespace}/${name}`)?.at(-1);
      return newest !== earlier && newest;
    });
    return new Pod(script, state);
  }
}
