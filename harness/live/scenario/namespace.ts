import { UNREADY_TAINTS } from '../../judging/kubernetes/taints.ts';
import { LONG_PATIENCE, type RunningScript } from './script/running-script.ts';
import type { NamespaceState, PodState } from '../../judging/world/state.ts';
import { CONFLICT, NOT_FOUND } from './script/send.ts';
import { Controllers } from './workloads/controllers.ts';
import { OURS } from './script/labels.ts';
import type { PodShape } from './workloads/pod-spec.ts';
import { hasSettled } from './workloads/pod.ts';
import { Pods } from './workloads/pods.ts';
import { Volumes } from './storage/volumes.ts';

/** A namespace and what a script has put in it. It is made in the cluster when something first needs it. */
export class Namespace {
  /** @internal */
  readonly script: RunningScript;
  readonly name: string;
  readonly pods = new Pods(this);
  readonly volumes = new Volumes(this);
  readonly controllers = new Controllers(this);
  readonly everyPod = new Set<PodState>();
  /** Removes what would bring its pods back, or keep them. */
  readonly beforeEmptying: (() => Promise<unknown>)[] = [];
  /** Removes what was made outside it, which its pods may have needed to the last. */
  readonly afterGoing: (() => Promise<unknown>)[] = [];
  #making: Promise<void> | undefined;
  #state: NamespaceState | undefined;
  #stopListening: (() => void) | undefined;

  constructor(script: RunningScript, prefix: string) {
    this.script = script;
    this.name = script.uniqueName(prefix);
  }

  /** @internal `script`, under the name that version 0.1 let a scenario reach. */
  get scope(): RunningScript {
    return this.script;
  }

  made(): Promise<void> {
    return (this.#making ??= this.#make());
  }

  /** A node keeps its not-ready taint for some seconds after it boots, which only a pod with little tolerance minds. */
  async readyFor({ tolerance }: PodShape): Promise<void> {
    const { script } = this;
    await this.made();
    if (tolerance === undefined) return;
    const taints = () => script.workers.flatMap(({ name }) => script.world.node(name).record?.taints ?? []);
    await script.until('its workers are untainted', () => !taints().some((key) => UNREADY_TAINTS.includes(key)));
  }

  /** Gives it a NetworkPolicy that lets nothing reach its pods. No node here enforces one. */
  async denyTraffic(): Promise<void> {
    const { name: namespace, script } = this;
    await this.made();
    const body = { metadata: { name: 'deny-all' }, spec: { podSelector: {} } };
    await script.send(`deny traffic in ${namespace}`, () =>
      script.observed.api.networking.createNamespacedNetworkPolicy({ namespace, body }),
    );
    await script.witness(
      'the NetworkPolicy exists',
      () => script.world.stored.ofKind('NetworkPolicy', namespace).length > 0,
    );
  }

  async delete(): Promise<void> {
    const { name, script } = this;
    await this.#making;
    // Old releases answer Conflict for a namespace that is already Terminating.
    await script.send(`delete namespace ${name}`, () => script.observed.api.core.deleteNamespace({ name }), [
      NOT_FOUND,
      CONFLICT,
    ]);
  }

  /** Returns when it has gone or its deadline has passed. */
  async settled(): Promise<void> {
    const overdue = () => this.script.observed.recorder.breached(this.#state, 'namespace-leaves-terminating');
    await this.script.witness(
      `namespace ${this.name} has gone, or overran its deadline`,
      () => this.#isGone() || overdue(),
      LONG_PATIENCE,
    );
  }

  /** Deletes its pods, and waits until each has gone or is overdue. */
  async empty(): Promise<void> {
    if (!this.#making) return;
    for (const remove of this.beforeEmptying.splice(0)) await remove();
    const left = this.pods.all().filter(({ state }) => state.deletions.length === 0 && !state.record?.mirrorOf);
    await Promise.all(left.map((pod) => pod.delete()));
    await this.delete();
    await this.script.observed.recording.caughtUp();
    const settled = () => [...this.everyPod].every((pod) => hasSettled(this.script, pod));
    await this.script.until(`the pods of ${this.name} have gone`, settled, LONG_PATIENCE);
  }

  /** Waits for the deleted namespace to go, and then removes its volumes. */
  async dispose(): Promise<void> {
    try {
      if (!this.#making) return;
      // If `empty` failed before it came to this, the wait below would be for nothing.
      if (!this.#state?.record.terminating && !this.#isGone()) await this.delete();
      await this.script.until(`namespace ${this.name} has gone`, () => this.#isGone(), LONG_PATIENCE);
      await this.volumes.remove();
      for (const remove of this.afterGoing.splice(0)) await remove();
    } finally {
      this.#stopListening?.();
    }
  }

  #isGone(): boolean {
    return this.#state !== undefined && this.script.world.namespaces.get(this.name) !== this.#state;
  }

  async #make(): Promise<void> {
    const { name, script } = this;
    script.lease({ namespaces: [name] });
    this.#stopListening = script.observed.recorder.listen((event) => {
      if (event.kind === 'namespace' && event.namespace.name === name)
        this.#state ??= script.world.namespaces.get(name);
      if (event.kind === 'pod' && event.pod.namespace === name)
        this.everyPod.add(script.world.pod(event.pod.mirrorOf ?? event.pod.uid));
    });
    const body = { metadata: { name, labels: OURS } };
    await script.send(`create namespace ${name}`, () => script.observed.api.core.createNamespace({ body }));
  }
}
