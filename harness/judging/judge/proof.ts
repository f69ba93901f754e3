import type { InvariantId } from '../invariants/all.ts';
import { objectsOf, type Subject } from '../world/subject.ts';
import type { Excuse } from './deadlines.ts';
import type { Excused, Result } from './results.ts';

/** Beyond this, a soak's excuses are counted under an earlier one of their kind. */
const KEPT_EXCUSES = 100;

/** What one result proved: how many objects each invariant judged, and which deadlines were excused. */
export class Proof {
  readonly #judgedBy = new WeakMap<object, Set<InvariantId>>();
  readonly #checked: NonNullable<Result['checked']> = {};
  readonly #judged = { pods: 0, volumes: 0 };
  readonly #excused: Excused[] = [];

  /** The subject is one object. */
  addChecked(invariant: InvariantId, { pods, volumes, namespace, nodes }: Subject): void {
    const object = (pods?.[0] ?? volumes?.[0] ?? namespace ?? nodes?.[0])!;
    const invariants = this.#judgedBy.get(object) ?? new Set();
    if (invariants.has(invariant)) return;
    if (invariants.size === 0 && (pods ?? volumes)) this.#judged[pods ? 'pods' : 'volumes'] += 1;
    this.#judgedBy.set(object, invariants.add(invariant));
    this.#checked[invariant] = (this.#checked[invariant] ?? 0) + 1;
  }

  addExpectation(): void {
    this.#checked.expectation = (this.#checked.expectation ?? 0) + 1;
  }

  addExcuse(invariant: InvariantId, { subject, condition, overdueMs }: Excuse): void {
    const seconds = Math.ceil(overdueMs / 100) / 10;
    const isAlike = (each: Excused) => each.invariant === invariant && each.condition === condition;
    const alike = this.#excused.length < KEPT_EXCUSES ? undefined : this.#excused.findLast(isAlike);
    if (!alike) return void this.#excused.push({ invariant, objects: objectsOf(subject), condition, seconds });
    alike.count = (alike.count ?? 1) + 1;
    alike.seconds = Math.max(alike.seconds, seconds);
  }

  summary(): Pick<Result, 'checked' | 'judged' | 'excused'> {
    const checked = Object.fromEntries(Object.entries(this.#checked).sort(([a], [b]) => a.localeCompare(b)));
    return structuredClone({ checked, judged: this.#judged, excused: this.#excused });
  }
}
