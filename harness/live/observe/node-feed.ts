import { join } from 'node:path';
import pRetry from 'p-retry';
import { SPOOL_FOLDER } from '../../agent/paths.ts';
import type { AgentClient } from '../../agent/protocol.ts';
import type { SpoolLine } from '../../agent/spool-format.ts';
import { type NodeOptions, NodePresence } from './node-presence.ts';
import { SpoolReader, type SpoolSource } from './spool-reader.ts';

const FIRST_CENSUS = { retries: 60, factor: 1, minTimeout: 500, maxRetryTime: 30_000 };
const CENSUS_RETRY_MS = 2000;
// A long backlog is taken in steps, so that it neither fills memory nor holds up the event loop.
const MOST_WAITING = 5000;
const MOST_READS = 8;

interface Options extends NodeOptions {
  agent: Pick<AgentClient, 'census'>;
  /** In place of the folder in the node's exchange. */
  spool?: SpoolSource;
}

/** Turns one node's spool into events on a lane of the merge. */
export class NodeFeed {
  readonly #options: Options;
  readonly #reader: SpoolSource;
  readonly #presence: NodePresence;
  /** The number of the last report that is accounted for. Nothing is read until it is known. */
  #seq: number | undefined;
  #isSkipping = true;
  #lastSkipped: number | undefined;
  /** Added to a line's time, it gives the history's. */
  #shift: number;
  #nextCensusAt = 0;
  #isResuming = false;
  #wasBlind = false;
  #segments = { read: '', delivered: '', flushed: '' };

  constructor(options: Options, since: number) {
    this.#options = options;
    this.#shift = -options.clock.origin;
    this.#reader = options.spool ?? new SpoolReader(join(options.node.exchange, SPOOL_FOLDER));
    this.#presence = new NodePresence(options, since);
  }

  get watermark(): number {
    return this.#presence.watermark;
  }

  get heardAt(): number {
    return this.#presence.heardAt;
  }

  get hasGap(): boolean {
    return this.#presence.hasGap;
  }

  /** Passes over what the spool holds, and starts from a census. */
  async startAfresh(): Promise<void> {
    const { node, agent, clock } = this.#options;
    this.#reader.skipToNewest();
    const census = () =>
      agent.census({}).catch(async (error: unknown) => {
        if (await node.isRunning()) throw error;
      });
    const first = await pRetry(census, FIRST_CENSUS);
    if (first) {
      this.#seq = first.seq - 1;
      return;
    }
    this.#seq = 0;
    for (let lines; (lines = this.#reader.read()).length > 0;) this.#seq = lines.at(-1)?.seq ?? 0;
    this.#presence.off(clock.now());
  }

  /** `wasBlind` unless the history is known to end outside any gap of this node's. */
  resumeAfter(seq: number, wasBlind = true): void {
    this.#wasBlind = wasBlind;
    this.#seq = seq;
    this.#isResuming = true;
  }

  poll(): void {
    if (this.#seq === undefined) return;
    const { lane } = this.#options;
    for (let reads = 0; reads < MOST_READS && lane.waiting() < MOST_WAITING; reads++) {
      const lines = this.#reader.read();
      const { segment } = this.#reader;
      if (segment !== this.#segments.read) lane.push(0, () => (this.#segments.delivered = segment));
      this.#segments.read = segment;
      if (lines.length === 0) return this.#atEnd();
      for (const line of lines) this.#take(line, this.#seq);
    }
  }

  /** Deletes the segments that had reached the sink by the previous call. */
  durable(): void {
    this.#reader.deleteBefore(this.#segments.flushed);
    this.#segments.flushed = this.#segments.delivered;
  }

  close(): void {
    this.#reader.close();
  }

  #take({ seq, at, header, report }: SpoolLine, accounted: number) {
    const { node, clock, lane } = this.#options;
    if (header) {
      const isThisBoot = header.bootId === clock.bootId;
      this.#shift = isThisBoot ? -clock.origin : header.wallOffset - Date.parse(clock.startedAt);
    }
    const previous = report ? seq - 1 : seq;
    if (this.#isSkipping && previous < accounted) {
      this.#lastSkipped = seq;
      return;
    }
    this.#isSkipping = false;

    const t = Math.min(at + this.#shift, clock.now());
    if (previous !== accounted) this.#presence.openGap(`reports after number ${accounted} were lost`);
    if (header?.cause === 'restart') this.#presence.openGap('the agent restarted');
    if (header?.cause === 'boot') this.#presence.booted(t);
    this.#presence.heard(t);
    this.#seq = seq;
    if (!report) return;
    lane.push(t, { ...report, node: node.name, seq });
    if (report.kind === 'census') this.#presence.closeGap(t);
  }

  #atEnd() {
    const { node, agent, clock, lane } = this.#options;
    const now = clock.now();
    if (this.#isSkipping && this.#lastSkipped !== undefined && this.#lastSkipped !== this.#seq) {
      this.#presence.openGap('the spool ends before the history does');
      this.#seq = this.#lastSkipped;
    }
    this.#presence.checkSilence();

    if (this.#isResuming && !this.#isSkipping && this.watermark !== Infinity) {
      // The history may end inside a gap of this node's, which nothing else would close.
      this.#isResuming = false;
      const closeEarlierGap = { kind: 'gap', source: node.name, open: false, reason: 'the harness resumed' } as const;
      if (this.#wasBlind && !this.#presence.needsCensus)
        lane.push(this.watermark, { ...closeEarlierGap, since: this.watermark });
      agent.census({}).catch(() => {});
    }
    if (!this.#presence.needsCensus) this.#nextCensusAt = now + CENSUS_RETRY_MS / 4;
    if (now < this.#nextCensusAt) return;
    this.#nextCensusAt = now + CENSUS_RETRY_MS;
    // The gap stays open until a census arrives, so a call that fails is made again.
    agent.census({}).catch(() => {});
  }
}
