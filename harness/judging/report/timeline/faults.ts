import type { EventOf } from '../../../history/events.ts';

/** A soak injects this many in a month. */
const MAX_LISTED = 32_000;
const MAX_TEXT = 200;
/** The harness's own clean-up of a node, which no plan asks for. */
const CLEAN_UP = 'restore';

export interface Fault {
  /** Since the result began. */
  ms: number;
  /** How long it stood, if it was healed. */
  lastedMs?: number;
  name: string;
  node: string | undefined;
  detail: string;
  landed: boolean;
}

/** Every fault of a run, whatever its timelines have room for. */
export class Faults {
  readonly listed: Fault[] = [];
  /** How many of each name landed, listed or not. */
  readonly landed = new Map<string, number>();
  begun = 0;
  readonly #standing = new Map<string, Fault>();

  add({ id, stage, name: verb, daemons = [], node, detail }: EventOf<'fault'>, ms: number): void {
    if (verb === CLEAN_UP) return;
    const name = [verb, ...daemons].join(' ').slice(0, MAX_TEXT);
    const fault = this.#standing.get(id) ?? { ms, name, node, detail: detail.slice(0, MAX_TEXT), landed: false };
    if (stage === 'healed') {
      fault.lastedMs = ms - fault.ms;
      return void this.#standing.delete(id);
    }
    if (!this.#standing.has(id) && this.begun++ < MAX_LISTED) this.listed.push(fault);
    this.#standing.set(id, fault);
    if (stage !== 'landed' || fault.landed) return;
    fault.landed = true;
    this.landed.set(name, (this.landed.get(name) ?? 0) + 1);
  }
}
