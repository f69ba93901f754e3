import { createHash } from 'node:crypto';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { xoroshiro128plusFromState } from 'pure-rand/generator/xoroshiro128plus';

export interface Random {
  /** Both ends included. */
  between(least: number, most: number): number;
  pick<Item>(items: readonly Item[]): Item;
  shuffled<Item>(items: readonly Item[]): Item[];
}

/** The choices for one place in a plan. Each place has its own, so a stretch can be drawn without what precedes it. */
export function randomFor(seed: number, ...place: (string | number)[]): Random {
  // Hashed, because neighbouring seeds give this generator neighbouring first draws.
  const digest = createHash('sha256')
    .update(JSON.stringify([seed, ...place]))
    .digest();
  const generator = xoroshiro128plusFromState([0, 4, 8, 12].map((offset) => digest.readInt32LE(offset)));
  const between = (least: number, most: number) => uniformInt(generator, least, most);
  return {
    between,
    pick: (items) => items[between(0, items.length - 1)]!,
    shuffled(items) {
      const left = [...items];
      return items.flatMap(() => left.splice(between(0, left.length - 1), 1));
    },
  };
}
