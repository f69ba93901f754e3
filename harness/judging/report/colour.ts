import type { Verdict } from '../judge/results.ts';
import { plainLine, plainLines } from './plain-text.ts';

const CODES = { violated: 31, inconclusive: 35, known: 33, 'by-design': 36, passed: 32, skipped: 2, faint: 2 };
const PAINTED = new RegExp(`(\u001b\\[(?:0|${Object.values(CODES).join('|')})m)`, 'g');

export type Paint = (style: Verdict | 'faint', text: string) => string;

/** Only on a terminal, and never under NO_COLOR. */
export const wantsColour = (stream: { isTTY?: boolean }, env = process.env): boolean =>
  stream.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';

export const painter = (colour: boolean): Paint =>
  colour ? (style, text) => `\u001b[${CODES[style]}m${text}\u001b[0m` : (_, text) => text;

/** Text may come painted. Those colours are kept or dropped, and any other sequence is spelled out. */
export function plainButPainted(text: string, colour: boolean): string {
  if (!colour) return plainLines(text.replace(PAINTED, '')).join('\n');
  const clean = (line: string) => line.split(PAINTED).map((part, index) => (index % 2 === 0 ? plainLine(part) : part));
  return text
    .split(/\r?\n/)
    .map((line) => clean(line).join(''))
    .join('\n');
}
