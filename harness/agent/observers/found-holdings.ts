import type { NodeReport } from '../../history/events.ts';

export type Holding = Extract<NodeReport, { kind: 'holding' }>;

/** What one look has found so far, in the order in which it will be reported. */
export class FoundHoldings {
  readonly byKey = new Map<string, Holding>();

  add(what: Holding['what'], id: string, pod: string | undefined, sandbox?: string): void {
    this.byKey.set(`${what}/${id}`, { kind: 'holding', what, id, pod, sandbox });
  }

  has(what: Holding['what'], id: string): boolean {
    return this.byKey.has(`${what}/${id}`);
  }

  podsWith(kind: Holding['what']): Set<string | undefined> {
    return new Set([...this.byKey.values()].flatMap(({ what, pod }) => (what === kind ? pod : [])));
  }
}
