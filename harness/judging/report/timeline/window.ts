import type { Event } from '../../../history/events.ts';
import { escape } from '../markup.ts';
import { describe } from './describe.ts';
import { labelOf, rowKeyOf, rowsOf } from './rows.ts';
import { Selection } from './selection.ts';
import { Shortlist } from './shortlist.ts';
import type { About, Entry, Lane, Span, Timeline } from './types.ts';

const MAX_TEXT = 700;
const MAX_LABEL = 120;
/** The markup around a bar, with a row of its own, and around an entry. */
const SPAN_BYTES = 350;
const ENTRY_BYTES = 110;
const SPANS_SHARE = 0.6;
/** More than any distance in milliseconds, so that relevance ranks first. */
const TIER = 1e12;
const ALWAYS_KEPT: Lane[] = ['overlap', 'witness', 'fault'];
const ABOUT_LEFTOVERS = ['nothing-outlives-pod', 'pod-leaves-terminating'];

export interface Plan extends Pick<Timeline, 'origin' | 'from' | 'to' | 'marks'> {
  run: string;
  bytes: number;
  /** Everything in the cluster is of interest, and not just the leased or violating objects. */
  everything?: boolean;
  /** It leaves out what belongs to other scenarios, which use its nodes before, beside and after it. */
  ownOnly?: boolean;
}

/** A line in the background is shown only if its node turns out to matter. */
type Listed = Entry & { background: boolean };

/** Gathers one timeline within a budget. When it is short of room, it keeps what is nearest to a violation. */
export class Window {
  readonly plan: Plan;
  readonly selection: Selection;
  readonly #blamed: Selection;
  /** Nodes on which something selected was seen. */
  readonly #nodes = new Set<string | undefined>();
  readonly #spans: Shortlist<Span>;
  readonly #entries: Shortlist<Listed>;
  readonly #omitted = { spans: 0, entries: 0 };
  readonly #incompleteRows = new Set<string>();
  readonly #showsMinor: boolean;
  readonly #runOf: (about: About) => string | undefined;

  constructor(plan: Plan, runOf: (about: About) => string | undefined) {
    const objects = plan.marks.flatMap(({ violation }) => violation.objects);
    this.plan = plan;
    this.#runOf = runOf;
    this.selection = new Selection().add(objects);
    this.#blamed = new Selection().add(objects);
    this.#spans = new Shortlist(plan.bytes * SPANS_SHARE, (span) => {
      if (!this.#draws(span)) return;
      this.#omitted.spans++;
      this.#incompleteRows.add(rowKeyOf(span));
    });
    this.#entries = new Shortlist(plan.bytes * (1 - SPANS_SHARE), (entry) => {
      if (this.#lists(entry)) this.#omitted.entries++;
    });
    this.#showsMinor = plan.marks.some(({ violation }) => ABOUT_LEFTOVERS.includes(violation.invariant));
  }

  /** Widens the selection to the node, uid and volumes of a pod in it. */
  follow(about: About): void {
    if (!this.selection.covers(about)) return;
    this.#nodes.add(about.node);
    if (about.pod) this.selection.add([`pod/${about.pod.uid}`]);
    if (this.#blamed.covers(about)) this.selection.add(about.claimed?.map((volume) => `pv/${volume}`) ?? []);
  }

  addSpan(span: Span): void {
    if (span.to < this.plan.from || span.from > this.plan.to || (span.minor && !this.#showsMinor)) return;
    if (span.toleratedMs !== undefined && span.to - span.from <= span.toleratedMs) return;
    const tier = this.#tierOf(span.about);
    if (tier === undefined) return;
    this.follow(span.about);
    const kept = { ...span, text: clip(span.text, MAX_TEXT), label: clip(span.label, MAX_LABEL) };
    const bytes = SPAN_BYTES + sizeOf(kept.text) + 2 * sizeOf(labelOf(kept));
    const rank = ALWAYS_KEPT.includes(span.lane) ? -1 : tier * TIER + this.#distance(span.from, span.to);
    this.#spans.add(kept, rank, bytes);
  }

  /** `t` is when it happened, which for a log line is before it was recorded. */
  addEvent(event: Event, about: About, t: number): void {
    const tier = event.kind === 'log' ? this.#tierOfLog(event.line, event.node) : this.#tierOf(about);
    const text = tier === undefined ? undefined : describe(event, about);
    if (tier === undefined || text === undefined) return;
    this.follow(about);
    const background = !this.#owns(about) && !(event.kind === 'log' && this.selection.isMentionedIn(event.line));
    const entry = { t, node: about.node, kind: event.kind, text: clip(text, MAX_TEXT), background };
    const bytes = ENTRY_BYTES + sizeOf(entry.text + (entry.node ?? ''));
    this.#entries.add(entry, tier * TIER + this.#distance(t, t), bytes);
  }

  finish(t: number): Timeline {
    const { origin, from, marks } = this.plan;
    const to = Math.max(Math.min(this.plan.to, t), from + 1, ...marks.map((mark) => mark.t));
    const spans = this.#spans.items().filter((span) => this.#draws(span));
    const entries = this.#entries.items().filter((entry) => this.#lists(entry));
    const matters = (about: About) => this.selection.covers(about) || about.run !== undefined;
    const rows = rowsOf(spans, { from, to }, matters, this.#incompleteRows);
    return { origin, from, to, marks, rows, entries, omitted: this.#omitted };
  }

  #draws({ about }: Span) {
    return this.#owns(about) || this.#involves(about.node);
  }

  #lists({ background, node }: Listed) {
    return !background || this.#involves(node);
  }

  #owns(about: About) {
    return about.everyone || about.run === this.plan.run || this.selection.covers(about);
  }

  #involves(node: string | undefined) {
    return this.plan.everything || this.selection.hasNode(node) || this.#nodes.has(node);
  }

  #tierOf(about: About) {
    // What befalls a whole node is kept for all of them, since it is known only later which ones matter.
    const wholeNode = about.node !== undefined && !about.pod && !about.volume;
    if (this.#blamed.covers(about) || about.everyone) return 0;
    if (this.plan.ownOnly && (this.#runOf(about) ?? this.plan.run) !== this.plan.run) return undefined;
    if (wholeNode) return this.#involves(about.node) ? 0 : 3;
    if (this.#owns(about)) return 1;
    return this.plan.everything || this.selection.hasNode(about.node) ? 2 : undefined;
  }

  #tierOfLog(line: string, node: string) {
    if (this.selection.isMentionedIn(line)) return 2;
    return this.#involves(node) ? 3 : undefined;
  }

  #distance(from: number, to: number) {
    const { marks } = this.plan;
    if (marks.length === 0) return from - this.plan.from;
    return Math.min(...marks.map(({ t }) => Math.max(from - t, t - to, 0)));
  }
}

const sizeOf = (text: string) => Buffer.byteLength(escape(text));
// Copied through a buffer, since a slice would keep the whole of a long line alive.
const clip = (text: string, length: number) =>
  text.length > length ? `${Buffer.from(text.slice(0, length)).toString()}…` : text;
