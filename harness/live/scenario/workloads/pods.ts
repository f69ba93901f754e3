import { STATIC_POD_FOLDER } from '../../../agent/paths.ts';
import { EnvironmentError } from '../../../errors.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { OwningNamespace } from '../script/owning-namespace.ts';
import { podSpec, SHAPE_FIELDS, type PodShape } from './pod-spec.ts';
import { Pod } from './pod.ts';
import { warnOfUnknownFields } from '../script/unknown-fields.ts';

const FINALIZER = 'kube-teardown.test/hold';
const REVISION = 'kube-teardown.test/revision';
const LARGE_SHARE = 0.6;

export interface PodOptions extends PodShape {
  name?: string;
  /** It is bound to this node directly. Without it the scheduler picks one of the scenario's workers. */
  on?: ClusterNode;
  /** Its object stays until `removeFinalizers`. */
  finalizer?: boolean;
  /** It requests most of a node's memory, and uses none of that. Two such pods do not fit on one node. */
  large?: boolean;
}

export interface StaticPod {
  /** What the API shows of it. */
  mirror: Pod;
  /** Changes an annotation in its file, and whatever is given. Returns once the API shows the new pod. */
  editManifest: (changes?: PodShape) => Promise<Pod>;
  removeManifest: () => Promise<void>;
}

/** The bare pods of one namespace. */
export class Pods {
  readonly #namespace: OwningNamespace;
  #count = 0;

  constructor(namespace: OwningNamespace) {
    this.#namespace = namespace;
  }

  /** Returns once the API shows the pod. */
  async create(options: PodOptions = {}): Promise<Pod> {
    warnOfUnknownFields("a pod's options", options, {
      ...SHAPE_FIELDS,
      name: true,
      on: true,
      finalizer: true,
      large: true,
    });
    const { script, name: namespace } = this.#namespace;
    const { name = `${options.volume ? 'writer' : 'pod'}-${++this.#count}`, on, finalizer } = options;
    const requests = options.large
      ? { memory: await this.#mostMemoryOf(on ?? script.workers[0]!), ...options.requests }
      : options.requests;
    const spec = podSpec({ ...options, requests }, script.observed.cluster.workloadImage, on ? [on] : script.workers);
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

  /** A pod that the kubelet runs from a file. Returns once it runs. */
  async startStatic(on: ClusterNode, shape: PodShape = {}): Promise<StaticPod> {
    const { script, name: namespace } = this.#namespace;
    const name = `static-${++this.#count}`;
    // The kubelet skips hidden files, so it never reads half of one.
    const [path, draft] = ['', '.'].map((dot) => `${STATIC_POD_FOLDER}/${dot}${namespace}-${name}.json`) as [
      string,
      string,
    ];
    let revision = 0;
    const editManifest = async (changes: PodShape = {}) => {
      shape = { ...shape, ...changes };
      warnOfUnknownFields('pods.startStatic', shape, SHAPE_FIELDS);
      const metadata = { name, namespace, annotations: { [REVISION]: String(++revision) } };
      const spec = podSpec(shape, script.observed.cluster.workloadImage, [on]);
      const earlier = script.world.podsByName.get(`${namespace}/${name}-${on.name}`)?.at(-1);
      await script.exec(on, ['install', '-D', '/dev/null', draft]);
      await script.exec(on, ['tee', draft], JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata, spec }));
      await script.exec(on, ['mv', draft, path]);
      return this.#appeared(`${name}-${on.name}`, earlier);
    };
    const removeManifest = async () => {
      await script.exec(on, ['rm', '-f', path]);
    };
    await this.#namespace.made();
    this.#namespace.beforeEmptying.push(removeManifest);
    const mirror = await editManifest();
    await mirror.running();
    return { mirror, editManifest, removeManifest };
  }

  /** Every pod that the namespace has had, whoever made it. */
  all(): Pod[] {
    return [...this.#namespace.everyPod].map((state) => new Pod(this.#namespace.script, state));
  }

  async #mostMemoryOf({ name }: ClusterNode): Promise<string> {
    const { script } = this.#namespace;
    const node = await script.send(`read node ${name}`, () => script.observed.api.core.readNode({ name }));
    const allocatable = typeof node === 'number' ? undefined : node.status?.allocatable?.memory;
    const [, amount, unit] = /^(\d+)(\D*)$/.exec(allocatable ?? '') ?? [];
    if (!amount) throw new EnvironmentError(`${name} does not say how much memory it has for pods: ${allocatable}`);
    return `${Math.ceil(Number(amount) * LARGE_SHARE)}${unit}`;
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
