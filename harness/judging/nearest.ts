import { distance } from 'fastest-levenshtein';

/** The choices that someone who typed `typed` most likely meant, best first. */
export function nearest(typed: string, choices: readonly string[], count = 3): string[] {
  const cost = (choice: string) => (choice.includes(typed) ? 0 : distance(typed, choice));
  return choices.toSorted((a, b) => cost(a) - cost(b)).slice(0, count);
}
