// Synthetic histories for the judging half. Nothing happens in one unless the test says so, and only `wait` moves time.
import type { Event, EventOf, Untimed } from '../../harness/history/events.ts';
import type { NamespaceRecord } from '../../harness/history/records.ts';
import { Node } from './history-node.ts';
import { Pod, type PodOptions } from './history-pod.ts';
import { Volume, type VolumeOptions } from './history-volume.ts';

const IDLE = 1;
const STARVED = 20;

export interface HistoryOptions {
  kubernetes?: string;
  runtime?: string;
  begin?: Partial<EventOf<'begin'>>;
  /** Builds what the cluster had before the first lists were complete. */
  before?: (history: History) => void;
}

/** A healthy cluster, and a run named `main` that has leased its nodes, the namespace `ns` and every volume. */
export class History {
  readonly events: Event[] = [];
  readonly kubernetes: string;
  readonly controlPlane: Node;
  readonly worker: Node;
  readonly worker2: Node;
  t = 0;
  #ids = 0;

  constructor({ kubernetes = 'v1.34.3', runtime, begin, before }: HistoryOptions = {}) {
    this.kubernetes = kubernetes;
    this.cluster(kubernetes, runtime);
    this.controlPlane = new Node(this, 'control-plane', ['kube-apiserver', 'kube-controller-manager']);
    this.worker = new Node(this, 'worker');
    this.worker2 = new Node(this, 'worker2');
    this.namespace();
    this.begin('main', begin);
    this.emit({ kind: 'lease', run: 'main', namespaces: ['ns'], nodes: ['control-plane', 'worker', 'worker2'] });
    before?.(this);
    for (const of of ['pod', 'volume'] as const) this.emit({ kind: 'listed', of, uids: this.uids(of) });
    this.wait(1);
  }

  emit(event: Untimed): this {
    this.events.push({ t: this.t, ...event });
    return this;
  }

  /** Passes time, with a tick at each whole second. */
  wait(seconds: number, load = IDLE): this {
    const end = this.t + Math.round(seconds * 1000);
    for (let t = Math.floor(this.t / 1000) * 1000 + 1000; t <= end; t += 1000)
      this.events.push({ t, kind: 'tick', load });
    this.t = end;
    return this;
  }

  starve(seconds: number): this {
    return this.wait(seconds, STARVED);
  }

  /** Blinds an observer, and returns what lets it see again. */
  gap(source: string): () => void {
    const gap = { kind: 'gap', source, since: this.t, reason: 'the connection broke' } as const;
    this.emit({ ...gap, open: true });
    return () => void this.emit({ ...gap, open: false });
  }

  /** Lands a fault, and returns what heals it. */
  fault(details: Partial<EventOf<'fault'>>): () => void {
    const fault = { kind: 'fault', id: this.id('fault'), name: 'fault', detail: 'a fault', ...details } as const;
    this.emit({ ...fault, stage: 'begun' }).emit({ ...fault, stage: 'landed' });
    return () => void this.emit({ ...fault, stage: 'healed' });
  }

  /** Does something at once and then every `every` seconds, for `seconds` in all. */
  repeat({ seconds, every }: { seconds: number; every: number }, act: () => unknown): this {
    for (let passed = 0; passed < seconds; passed += every) {
      act();
      this.wait(every);
    }
    return this;
  }

  cluster(kubernetes: string, runtime = 'containerd://1.6.20'): this {
    const rest = { name: 'test', runtime, createdAt: '', nodes: [], settings: [] };
    return this.emit({ kind: 'cluster', kubernetes, flags: ['--k8s', kubernetes], ...rest });
  }

  begin(run: string, rest: Partial<EventOf<'begin'>> = {}): this {
    return this.emit({ kind: 'begin', run, scenario: run, attempt: 1, again: ['run', run], ...rest });
  }

  end(run = 'main', outcome: EventOf<'end'>['outcome'] = 'completed', reason?: string): this {
    return this.emit({ kind: 'end', run, outcome, reason });
  }

  namespace({ gone, name = 'ns', ...rest }: Partial<NamespaceRecord> & { gone?: true } = {}): this {
    return this.emit({ kind: 'namespace', namespace: { uid: `uid-${name}`, name, terminating: false, ...rest }, gone });
  }

  /** A pod that is scheduled and Pending. */
  pod(options: PodOptions = {}): Pod {
    return new Pod(this, options);
  }

  /** A pod that has run for five seconds. */
  running(options: PodOptions = {}): Pod {
    const pod = this.pod(options).run();
    this.wait(5);
    return pod;
  }

  volume(options: VolumeOptions = {}): Volume {
    return new Volume(this, options);
  }

  /** A volume of somebody else's CSI driver, which is a folder of the nodes' own disk. */
  folder(name = 'data', options: VolumeOptions = {}): Volume {
    const uniqueName = `kubernetes.io/csi/example.com^${name}`;
    return this.volume({ name, plugin: 'csi', uniqueName, device: '254:0', root: `/shared/${name}`, ...options });
  }

  /** What a list would show now. */
  uids(of: 'pod' | 'volume'): string[] {
    const uids = new Set<string>();
    for (const event of this.events) {
      if ((event.kind !== 'pod' && event.kind !== 'volume') || event.kind !== of) continue;
      uids[event.gone ? 'delete' : 'add'](event.kind === 'pod' ? event.pod.uid : event.volume.uid);
    }
    return [...uids];
  }

  id(prefix: string): string {
    return `${prefix}-${++this.#ids}`;
  }
}
