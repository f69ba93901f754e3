// Keeps the page small enough to send. Nothing is left out while compressing it would do.
import { gzipSync } from 'node:zlib';
import type { Result } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';

const PAGE_BYTES = 6_000_000;
const NO_ROOM = markup`<p class="body faint">The page has no room for more. See results.json.</p>`;

/** A timeline with its list of events, without it, or not at all. It is never thinned, as that would mislead. */
export type Detail = 'whole' | 'bars' | 'none';

/** The body of each result. `worstFirst` gives up room from its end. */
export function fitted(worstFirst: Result[], bodyOf: (result: Result, detail: Detail) => Markup): Map<Result, Markup> {
  const bodies = new Map(
    worstFirst.map((result) => [result, markup`<div class="body">${bodyOf(result, 'whole')}</div>`]),
  );
  let bytes = [...bodies.values()].reduce((sum, body) => sum + sizeOf(body), 0);

  function shrink(results: Result[], detail?: Detail) {
    for (const result of results.toReversed()) {
      if (bytes <= PAGE_BYTES) return;
      const smaller = detail ? packed(bodyOf(result, detail)) : NO_ROOM;
      bytes += sizeOf(smaller) - sizeOf(bodies.get(result)!);
      bodies.set(result, smaller);
    }
  }

  const isQuiet = ({ verdict }: Result) => verdict === 'passed' || verdict === 'skipped';
  shrink(worstFirst, 'whole');
  for (const results of [worstFirst.filter(isQuiet), worstFirst.filter((result) => !isQuiet(result))]) {
    shrink(results, 'bars');
    shrink(results, 'none');
    shrink(results);
  }
  return bodies;
}

const sizeOf = ({ text }: Markup) => Buffer.byteLength(text);

/** The page's script unpacks it when its result is opened. */
const packed = ({ text }: Markup) =>
  markup`<div class="body" data-gzip="${gzipSync(text).toString('base64')}"><noscript>This result is compressed, and takes JavaScript to read.</noscript></div>`;
