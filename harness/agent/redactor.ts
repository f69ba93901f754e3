// Takes known values out of text that others wrote. An error may quote a value escaped several times over, across
// lines or cut short, so both are compared bare: without white space, quotes, control characters and escapes.
import { bare, type BareText } from './bare-text.ts';
import { DECISIVE_WORDS } from './decisive-words.ts';

const REDACTED = '[redacted]';
/** Bootstrap tokens, JSON web tokens and private keys, which need not be known to be recognised. */
const CREDENTIALS =
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b|\beyJ[\w-]+\.[\w-]+\.[\w-]+|-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?-----END [A-Z ]*-----/g;
/** The fields of an event that hold what others wrote. Names, ids and paths are left, as verdicts rest on them. */
const FREE_TEXT = ['message', 'line', 'reason', 'detail'];

/** Any stretch of a value that is this long gives it away. */
const STRETCH = 12;
/** A shorter value is taken out only where it is a whole word. */
const WORD = 8;
/** A shorter value cannot be told from chance. */
const SHORTEST = 4;
/** Of a longer value only the stretches that follow one another are kept, to bound the memory. */
const LONG = 8192;
const CUT = /…|\.\.\.|$/g;
const WORDLIKE = /^[\p{L}\p{N}]{2}$/u;

/** What it knows stays in memory. */
export class Redactor {
  readonly #stretches = new Set<string>();
  readonly #lengths = new Set<number>();
  /** How values begin and end, which is all that is left of one beside a cut. */
  readonly #heads = new Set<string>();
  readonly #tails = new Set<string>();

  learn(value: string): void {
    const whole = bare(value).text;
    const encoded = [encodeURIComponent(Buffer.from(value).toString()), Buffer.from(value).toString('base64')];
    const parts = [...encoded, value.replaceAll(/\P{ASCII}/gu, ''), ...value.split(/[\0\n]/)];
    if (whole.length >= SHORTEST) this.#add(whole);
    for (const { text } of parts.map(bare)) if (text !== whole && text.length >= WORD) this.#add(text);
  }

  text(text: string): string {
    const plain = text.replace(CREDENTIALS, REDACTED);
    if (this.#lengths.size === 0) return plain;
    const reduced = bare(plain);
    const hidden = this.#find(reduced);
    if (hidden.includes(1)) spareDecisiveWords(plain, reduced, hidden);
    let result = '';
    let copied = 0;
    for (let first = hidden.indexOf(1); first >= 0;) {
      const after = hidden.indexOf(0, first);
      result += plain.slice(copied, reduced.starts[first]) + REDACTED;
      copied = reduced.ends[after - 1]!;
      first = hidden.indexOf(1, after);
    }
    return result + plain.slice(copied);
  }

  event<Event extends object>(event: Event): Event {
    const texts = FREE_TEXT.flatMap((field) => {
      const value: unknown = Reflect.get(event, field);
      // The reason of a Warning Event is a name.
      const isName = field === 'reason' && Reflect.get(event, 'kind') === 'warning';
      return typeof value === 'string' && !isName ? [[field, this.text(value)] as const] : [];
    });
    return texts.length > 0 ? { ...event, ...Object.fromEntries(texts) } : event;
  }

  #add(value: string) {
    const length = Math.min(value.length, STRETCH);
    const step = value.length > LONG ? STRETCH : 1;
    this.#lengths.add(length);
    for (let at = 0; at < value.length - length; at += step) this.#stretches.add(value.slice(at, at + length));
    this.#stretches.add(value.slice(-length));
    for (let kept = SHORTEST; kept < length; kept++) {
      this.#heads.add(value.slice(0, kept));
      this.#tails.add(value.slice(-kept));
    }
  }

  /** A one for each character to hide, and a last zero. */
  #find({ text, starts, ends }: BareText): Uint8Array {
    const hidden = new Uint8Array(text.length + 1);
    const splitsWord = (at: number) => ends[at - 1] === starts[at] && WORDLIKE.test(text.slice(at - 1, at + 1));
    for (const length of this.#lengths) {
      for (let at = 0; at + length <= text.length; at++) {
        if (!this.#stretches.has(text.slice(at, at + length))) continue;
        if (length >= WORD || !(splitsWord(at) || splitsWord(at + length))) hidden.fill(1, at, at + length);
      }
    }
    for (const { index: before, 0: mark } of text.matchAll(CUT)) {
      const after = before + mark.length;
      for (let kept = SHORTEST; kept < STRETCH; kept++) {
        if (kept <= before && this.#heads.has(text.slice(before - kept, before))) hidden.fill(1, before - kept, before);
        if (this.#tails.has(text.slice(after, after + kept)))
          hidden.fill(1, after, Math.min(after + kept, text.length));
      }
    }
    return hidden;
  }
}

function spareDecisiveWords(original: string, { text, starts }: BareText, hidden: Uint8Array): void {
  let at = 0;
  for (const { index, 0: words } of original.matchAll(DECISIVE_WORDS)) {
    for (; at < text.length && starts[at]! < index + words.length; at++) if (starts[at]! >= index) hidden[at] = 0;
  }
}
