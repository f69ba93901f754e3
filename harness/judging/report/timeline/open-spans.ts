import type { Span } from './types.ts';

/** Far above what is alive at once. It bounds things whose end was never recorded. */
const MAX_OPEN = 50_000;

export type State = Omit<Span, 'from' | 'to'>;

/** The bars that have begun. Each is read, and handed on as a span, when it ends. */
export class OpenSpans {
  readonly #open = new Map<string, { state: State; from: number }>();
  readonly #ended: (span: Span) => void;

  constructor(ended: (span: Span) => void) {
    this.#ended = ended;
  }

  /** With no state, the thing is gone. */
  set(key: string, t: number, state: State | undefined | false): void {
    const current = this.#open.get(key)?.state;
    if (current && state && current.text === state.text && current.about.node === state.about.node) return;
    if (current) this.finish(key, t, current);
    if (state) this.#open.set(key, { state, from: t });
    if (this.#open.size > MAX_OPEN) this.set(this.#open.keys().next().value!, t, undefined);
  }

  /** Ends what is under the prefix, other than what is kept. */
  sweep(prefix: string, t: number, kept: string[] = []): void {
    const keep = new Set(kept);
    for (const key of this.#open.keys())
      if (key.startsWith(prefix) && !keep.has(key.slice(prefix.length))) this.set(key, t, undefined);
  }

  /** Ends a thing in a state that only its end revealed. If it never began, it is a moment. */
  finish(key: string, t: number, state: State): void {
    this.#ended({ ...state, from: this.#open.get(key)?.from ?? t, to: t });
    this.#open.delete(key);
  }

  all(): Span[] {
    return [...this.#open.values()].map(({ state, from }) => ({ ...state, from, to: Infinity }));
  }
}
