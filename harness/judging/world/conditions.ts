export type ConditionName =
  | 'api-down'
  | 'controllers-down'
  | 'node-off'
  | 'node-unready'
  | 'partition'
  | 'kubelet-down'
  | 'runtime-down'
  | 'driver-down'
  | 'observer-blind'
  | 'call-held'
  | 'stop-failing'
  | 'status-failing'
  | 'unpublish-failing'
  | 'unstage-failing'
  | 'set-up-failing'
  | 'volume-held';

/** When each condition last held for one object. A condition can have several causes at once. */
export class Conditions {
  #spans: Map<ConditionName, { causes: Set<string>; until: number }> | undefined;

  set(name: ConditionName, cause: string, holds: boolean, now: number): void {
    if (holds) this.#span(name).causes.add(cause);
    else if (this.#spans?.get(name)?.causes.delete(cause)) this.touch(name, now);
  }

  /** It held for an instant, as when a call fails. */
  touch(name: ConditionName, now: number): void {
    this.#span(name).until = now;
  }

  /** Drops a cause as if it had never held. */
  retract(name: ConditionName, cause: string): void {
    this.#spans?.get(name)?.causes.delete(cause);
  }

  /** Infinity while it holds, and -Infinity if it never has. */
  until(name: ConditionName): number {
    const span = this.#spans?.get(name);
    if (!span) return -Infinity;
    return span.causes.size > 0 ? Infinity : span.until;
  }

  #span(name: ConditionName) {
    this.#spans ??= new Map();
    let span = this.#spans.get(name);
    if (!span) this.#spans.set(name, (span = { causes: new Set(), until: -Infinity }));
    return span;
  }
}
