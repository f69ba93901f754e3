// Which attempt a sweep makes next. It goes by the results so far, so a resumed sweep needs nothing but its history.
import { findingsIn } from '../../../judging/grid/findings.ts';
import type { Result } from '../../../judging/judge/results.ts';

/** A finding that has not come again after this many tries by one process is reported as seen once. */
const MOST_REPEATS = 3;

export interface Task {
  id: string;
  attempt: number;
  /** The earlier attempt, which proved nothing. */
  replaces?: string;
  /** The finding that it is to show again. */
  repeats?: string;
}

export class AttemptQueue {
  readonly #todo: Task[];
  readonly #repeating = new Set<string>();
  readonly #repeats = new Map<string, number>();
  readonly #attempts = new Map<string, number>();
  readonly #more: (() => string | undefined) | undefined;

  /** Of the ids, those not yet tried are to be run, and so is each earlier attempt that proved nothing. Then `more` is asked. */
  constructor(ids: string[], earlier: Result[], more?: () => string | undefined) {
    this.#more = more;
    for (const { scenario, attempt } of earlier) this.#attempts.set(scenario, attempt);
    this.#todo = ids.flatMap((id) => {
      const own = earlier.filter(({ scenario }) => scenario === id);
      const unproven = own.filter(({ verdict }) => verdict === 'inconclusive');
      return own.length === 0 ? this.#task(id) : unproven.map(({ run }) => ({ ...this.#task(id), replaces: run }));
    });
  }

  get left(): number {
    return this.#todo.length;
  }

  next(): Task | undefined {
    const id = this.#todo.length > 0 ? undefined : this.#more?.();
    return id === undefined ? this.#todo.shift() : this.#task(id);
  }

  /** Another attempt at a cell whose finding has yet to come twice, unless one is under way. */
  repeat(results: Result[]): Task | undefined {
    for (const { id, cells, repeated } of findingsIn(results)) {
      const tries = this.#repeats.get(id) ?? 0;
      if (repeated || tries >= MOST_REPEATS || this.#repeating.has(id)) continue;
      this.#repeats.set(id, tries + 1);
      this.#repeating.add(id);
      return { ...this.#task(cells[tries % cells.length]!), repeats: id };
    }
    return undefined;
  }

  done({ repeats }: Task): void {
    if (repeats !== undefined) this.#repeating.delete(repeats);
  }

  #task(id: string): Task {
    const attempt = (this.#attempts.get(id) ?? 0) + 1;
    this.#attempts.set(id, attempt);
    return { id, attempt };
  }
}
