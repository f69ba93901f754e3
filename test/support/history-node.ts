import type { Daemon, EventOf, NodeReport } from '../../harness/history/events.ts';
import type { NodeRecord } from '../../harness/history/records.ts';
import type { History } from './history.ts';

export type CallDetails = Partial<Omit<EventOf<'call'>, 't' | 'node'>>;

/** A node of a synthetic history. */
export class Node {
  readonly name: string;
  record: NodeRecord;
  readonly #history: History;
  readonly #pids = new Map<Daemon, number>();
  #lastPid = 100;

  constructor(history: History, name: string, more: Daemon[] = []) {
    this.#history = history;
    this.name = name;
    this.record = { uid: name, name, ready: true, kubelet: history.kubernetes, taints: [], inUse: [], attached: [] };
    this.update({});
    for (const daemon of ['kubelet', 'containerd', ...more] as const) this.start(daemon);
  }

  update(change: Partial<NodeRecord>): void {
    this.record = { ...this.record, ...change };
    this.#history.emit({ kind: 'node', record: this.record });
  }

  report(report: NodeReport): void {
    this.#history.emit({ ...report, node: this.name });
  }

  start(daemon: Daemon): void {
    this.#pids.set(daemon, ++this.#lastPid);
    this.report({ kind: 'daemon', daemon, state: 'running', pid: this.#lastPid });
  }

  /** It exits with no fault to explain that. */
  crash(daemon: Daemon): void {
    this.report({ kind: 'daemon', daemon, state: 'down' });
  }

  /** Stops it by a fault, and returns what starts it again. */
  stop(daemon: Daemon): () => void {
    const heal = this.#history.fault({ node: this.name, daemons: [daemon] });
    this.crash(daemon);
    return () => {
      this.start(daemon);
      heal();
    };
  }

  restart(daemon: Daemon): void {
    this.stop(daemon)();
  }

  /** Returns what boots it again. */
  powerOff(): () => void {
    this.#history.emit({ kind: 'power', node: this.name, on: false });
    return () => {
      this.#history.emit({ kind: 'power', node: this.name, on: true });
      for (const daemon of this.#pids.keys()) this.start(daemon);
    };
  }

  log(line: string, unit: EventOf<'log'>['unit'] = 'kubelet'): void {
    this.report({ kind: 'log', unit, line });
  }

  /** A call that is answered at once. */
  call(method: string, details: CallDetails = {}): void {
    this.#begin(method, details).end();
  }

  /** A call that a rule holds, and what lets it go. */
  hold(method: string, details: CallDetails = {}): () => void {
    const { call, end } = this.#begin(method, details);
    this.report({ ...call, stage: 'caught' });
    return end;
  }

  #begin(method: string, { code = 'OK', effect, ...details }: CallDetails) {
    const api = /^(Node|Controller)/.test(method) ? 'csi' : 'cri';
    const call = { kind: 'call', api, id: this.#history.id('call'), method, ...details } as const;
    this.report({ ...call, stage: 'begin' });
    return { call, end: () => this.report({ ...call, stage: 'end', code, effect }) };
  }
}
