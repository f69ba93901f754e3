import type { NodeReport } from '../../history/events.ts';

export type Report = (report: NodeReport) => void;

/** The things of one kind that a node has. It reports each when it comes, changes or goes. */
export class Inventory<
  Item extends Extract<NodeReport, { kind: 'mount' | 'use' | 'container' | 'holding' | 'manifest' }>,
> {
  readonly #items = new Map<string, { item: Item; text: string }>();
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  get items(): Item[] {
    return [...this.#items.values()].map(({ item }) => item);
  }

  get keys(): string[] {
    return [...this.#items.keys()];
  }

  set(key: string, item: Item): void {
    const known = this.#items.get(key);
    if (known?.item === item) return;
    const text = JSON.stringify(item);
    this.#items.set(key, { item, text });
    if (known?.text !== text) this.#report(item);
  }

  delete(key: string): void {
    const known = this.#items.get(key);
    this.#items.delete(key);
    if (known) this.#report({ ...known.item, gone: true });
  }

  /** What has come is reported before what has gone, so that a device which moved never looks free. */
  replace(items: Map<string, Item>): void {
    for (const [key, item] of items) this.set(key, item);
    for (const key of this.#items.keys()) if (!items.has(key)) this.delete(key);
  }
}
