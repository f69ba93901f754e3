/** Keeps the items of lowest rank that fit a budget of bytes, in memory of twice that. */
export class Shortlist<Item> {
  omitted = 0;
  #kept: { item: Item; rank: number; bytes: number; order: number }[] = [];
  #bytes = 0;
  #added = 0;
  readonly #budget: number;

  constructor(budget: number) {
    this.#budget = budget;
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
      this.#bytes -= this.#kept.pop()!.bytes;
      this.omitted++;
    }
  }
}
