import type { AgentClient } from '../../agent/protocol.ts';
import { parseSpoolLine, type SpoolLine } from '../../agent/spool-format.ts';
import type { Cursor } from '../../agent/spool-pages.ts';
import { ClockOffset } from './clock-offset.ts';
import type { Clock } from './clock.ts';
import { checked, type SpoolSource } from './spool-reader.ts';

const LINES_AT_ONCE = 1000;
/** An agent that writes no heartbeat for this long was kept from looking, and what it then reports is late. */
const STALL_MS = 1500;

/** What is known of the times of the lines that were just fetched. */
export interface Fetched {
  boot: string;
  offsetMs: number;
  uncertaintyMs: number;
  hasMore: boolean;
  /** The kubelet or the runtime stopped or started, which by itself breaks the way to the agent. */
  daemonChanged: boolean;
}

/** The spool of one agent in one boot of its node, with its times put on the harness's clock. */
export class RemoteSpool implements SpoolSource {
  readonly segment = '';
  readonly #agent: Pick<AgentClient, 'read'>;
  readonly #clock: Clock;
  readonly #offset = new ClockOffset();
  #lines: SpoolLine[] = [];
  #cursor: Cursor | undefined;
  #boot: string | undefined;
  #lastAt: number | undefined;

  constructor(agent: Pick<AgentClient, 'read'>, clock: Clock) {
    this.#agent = agent;
    this.#clock = clock;
  }

  /** Takes nothing from another boot than that of its first answer. */
  async fetch(): Promise<Fetched | 'rebooted'> {
    const { origin, bootId } = this.#clock;
    const askedAt = this.#clock.now() + origin;
    const { lines, next, hasMore, now, boot } = await this.#agent.read({ from: this.#cursor });
    if ((this.#boot ??= boot) !== boot) return 'rebooted';
    let lateMs = this.#offset.measure(askedAt, now, this.#clock.now() + origin);
    const { offsetMs, uncertaintyMs } = this.#offset;
    const fresh = lines.flatMap((text) => checked(parseSpoolLine(text)) ?? []);
    for (const line of fresh) {
      const pause = line.at - (this.#lastAt ?? line.at);
      if (pause > STALL_MS) lateMs = Math.max(lateMs, pause);
      this.#lastAt = line.at;
      this.#lines.push({ ...line, at: line.at - offsetMs, header: line.header && { ...line.header, bootId } });
    }
    this.#cursor = next;
    const daemonChanged = fresh.some(({ report }) => report?.kind === 'daemon');
    return { boot, offsetMs, uncertaintyMs: uncertaintyMs + lateMs, hasMore, daemonChanged };
  }

  read(): SpoolLine[] {
    return this.#lines.splice(0, LINES_AT_ONCE);
  }

  skipToNewest(): void {
    this.#lines = [];
  }

  /** The agent deletes what has been fetched. */
  deleteBefore(): void {}

  close(): void {}
}
