import type { Verdict } from '../judge/results.ts';

const CODES = { violated: 31, inconclusive: 35, known: 33, 'by-design': 36, passed: 32, skipped: 2, faint: 2 };
const PAINTED = new RegExp(`(\u001b\\[(?:0|${Object.values(CODES).join('|')})m)`, 'g');

export type Paint = (style: Verdict | 'faint', text: string) => string;

/** Only on a terminal, and never under NO_COLOR. */
export const wantsColour = (stream: { isTTY?: boolean }, env = process.env): boolean =>
  stream.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';

export const painter = (colour: boolean): Paint =>
  colour ? (style, text) => `\u001b[${CODES[style]}m${text}\u001b[0m` : (_, text) => text;

/** Passes the text between the colours of `painter` through `clean`, and keeps those colours. */
export function aroundColours(text: string, clean: (text: string) => string): string {
  return text
    .split(PAINTED)
    .map((part, index) => (index % 2 === 0 ? clean(part) : part))
    .join('');
}

export const withoutColours = (text: string): string => text.replace(PAINTED, '');
