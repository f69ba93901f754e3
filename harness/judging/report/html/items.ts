import { type Markup, markup } from '../markup.ts';
import { plainLines } from '../plain-text.ts';

const MAX_LISTED = 100;

/** A list of text whose line breaks mean something, such as a failed command's output. */
export const bullets = (texts: string[]): Markup =>
  markup`<ul class="bullets">${capped(texts.map((text) => markup`<li>${plainLines(text).map((line) => markup`${line}<br>`)}</li>`))}</ul>`;

/** For the items of a list. */
export function capped(items: Markup[]): Markup[] {
  if (items.length <= MAX_LISTED) return items;
  return [
    ...items.slice(0, MAX_LISTED),
    markup`<li class="faint">${items.length - MAX_LISTED} more are in results.json.</li>`,
  ];
}

export const tiles = (figures: [value: string | number, label: string][]): Markup =>
  markup`<ul class="tiles">${figures.map(([value, label]) => markup`<li><b>${value.toLocaleString('en')}</b> ${label}</li>`)}</ul>`;
