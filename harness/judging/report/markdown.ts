import { UNREPORTED } from '../judge/known-issue.ts';
import { visible } from './plain-text.ts';

export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

/** Any punctuation may be escaped with a backslash. What is left here means nothing in the middle of a line. */
export function markdown(text: string): string {
  return visible(text)
    .trim()
    .replace(/[\\`*_{}[\]<>()#+!|~&$@:=]|^-|(?<=^\d+|www)\./g, '\\$&');
}

/** Its cells are Markdown already. */
export const markdownTable = (heading: string[], rows: string[][]): string =>
  [heading, heading.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

export function upstreamLink(upstream: string): string {
  const number = /\/(\d+)$/.exec(upstream)?.[1];
  return upstream === UNREPORTED ? upstream : `[${number ? `#${number}` : 'docs'}](${upstream})`;
}
