/** Keeps the items of lowest rank that fit a budget of bytes, in memory of twice that. */
export class Shortlist<Item> {
  #kept: { item: Item; rank: number; bytes: number; order: number }[] = [];
  #bytes = 0;
  #added = 0;
  readonly #budget: number;
  readonly #dropped: (item: Item) => void;

  constructor(budget: number, dropped: (item: Item) => void) {
    this.#budget = budget;
    this.#dropped = dropped;
  }

  add(item: Item, rank: number, bytes: number): void {
    this.#kept.push({ item, rank, bytes, order: this.#added++ });
    this.#bytes += bytes;
    if (this.#bytes > 2 * this.#budget) this.#trim();
  }

  /** In the order that they were added. */
  items(): Item[] {
    this.#trim();
    return this.#kept.toSorted((a, b) => a.order - b.order).map(({ item }) => item);
  }

  #trim() {
    this.#kept.sort((a, b) => a.rank - b.rank);
    while (this.#bytes > this.#budget) {
      const { item, bytes } = this.#kept.pop()!;
      this.#bytes -= bytes;
      this.#dropped(item);
    }
  }
}
