/** Text without all that quoting adds or changes, and where in the original each of its characters starts and ends. */
export interface BareText {
  text: string;
  starts: Uint32Array;
  ends: Uint32Array;
}

const KEPT = String.raw`[^\s"'\\\p{C}\uFFFD]+`;
/** As Go, JSON and protobuf write them, under any number of backslashes. */
const ESCAPE = String.raw`\\+(?:(x[0-7][\da-fA-F]|u[\da-fA-F]{4}|U000[\da-fA-F]{5})|x[\da-fA-F]{2}|[0-3][0-7]{2}|[abfnrtv])?`;
const PIECE = new RegExp(`(${KEPT})|${ESCAPE}`, 'gu');
const IS_KEPT = new RegExp(KEPT, 'u');

export function bare(original: string): BareText {
  const [starts, ends] = [new Uint32Array(original.length), new Uint32Array(original.length)];
  let text = '';
  for (const { 0: piece, 1: run, 2: code, index } of original.matchAll(PIECE)) {
    const kept = run ?? (code ? String.fromCodePoint(parseInt(code.slice(1), 16)) : '');
    if (!run && !IS_KEPT.test(kept)) continue;
    for (let at = 0; at < kept.length; at++) {
      starts[text.length + at] = run ? index + at : index;
      ends[text.length + at] = run ? index + at + 1 : index + piece.length;
    }
    text += kept;
  }
  return { text, starts, ends };
}
