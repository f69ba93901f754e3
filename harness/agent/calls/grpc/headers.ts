// HTTP/2's header blocks, as in RFC 7541. Only the tables come from hpack.js, whose decoder is a stream of objects that
// took a fifth of a proxied call, and has no bound on what a block may expand to. Malformed input throws a RangeError.
import huffman from 'hpack.js/lib/hpack/huffman.js';
import staticTable from 'hpack.js/lib/hpack/static-table.js';
import { LARGEST_HEADERS } from './limits.ts';

/** Each character stands for one byte. */
type Header = readonly [name: string, value: string];
export type Headers = readonly Header[];

/** The protocol's default, which we do not raise. */
const TABLE_BYTES = 4096;
const ENTRY_OVERHEAD = 32;
const LONGEST_INTEGER_BITS = 28;
const END_OF_STRING = 256;
const INDEXED = 0x80;
const TO_BE_INDEXED = 0x40;
const TABLE_SIZE = 0x20;
const HUFFMAN = 0x80;

const STATIC = staticTable.table.map(({ name, value }): Header => [name, value]);
/** By code, with a leading 1 that gives its length. */
const SYMBOLS = new Map(huffman.encode.map(([bits, code], symbol) => [2 ** bits + code, symbol]));

export const headerIn = (headers: Headers, name: string): string | undefined =>
  headers.find((header) => header[0] === name)?.[1];

/** As plain literals and with a table of size zero, so that a block depends on no other. */
export function encodeHeaders(headers: Headers): Buffer {
  let text = String.fromCharCode(TABLE_SIZE);
  for (const header of headers) text += `\0${literal(header[0])}${literal(header[1])}`;
  return Buffer.from(text, 'latin1');
}

/** For one connection, all of whose blocks it must be given in order. */
export class HeaderDecoder {
  /** The newest first. */
  readonly #table: Header[] = [];
  #used = 0;
  #capacity = TABLE_BYTES;
  #block: Buffer = Buffer.alloc(0);
  #offset = 0;

  decode(block: Buffer): Headers {
    this.#block = block;
    this.#offset = 0;
    const headers: Header[] = [];
    for (let size = 0; this.#offset < block.length;) {
      const header = this.#field();
      if (!header) continue;
      size += sizeOf(header);
      if (size > LARGEST_HEADERS) throw new RangeError(`Headers expand to over ${LARGEST_HEADERS} bytes`);
      headers.push(header);
    }
    return headers;
  }

  #field(): Header | undefined {
    const first = this.#byte();
    if (first & INDEXED) return this.#entry(this.#integer(first, 0x7f));
    if (first & TO_BE_INDEXED) {
      const header = this.#literal(this.#integer(first, 0x3f));
      this.#table.unshift(header);
      this.#used += sizeOf(header);
      this.#evict();
      return header;
    }
    if (!(first & TABLE_SIZE)) return this.#literal(this.#integer(first, 0x0f));
    this.#capacity = this.#integer(first, 0x1f);
    if (this.#capacity > TABLE_BYTES) throw malformed(`a table of ${this.#capacity} bytes`);
    this.#evict();
    return undefined;
  }

  #evict() {
    while (this.#used > this.#capacity) this.#used -= sizeOf(this.#table.pop()!);
  }

  #entry(index: number): Header {
    const header = index > STATIC.length ? this.#table[index - STATIC.length - 1] : STATIC[index - 1];
    if (!header) throw malformed(`the table has no entry ${index}`);
    return header;
  }

  #literal(nameIndex: number): Header {
    return [nameIndex === 0 ? this.#string() : this.#entry(nameIndex)[0], this.#string()];
  }

  #string(): string {
    const first = this.#byte();
    const length = this.#integer(first, 0x7f);
    const start = this.#offset;
    this.#offset += length;
    if (this.#offset > this.#block.length) throw malformed('a string runs past the end');
    if (first & HUFFMAN) return expand(this.#block, start, this.#offset);
    return this.#block.toString('latin1', start, this.#offset);
  }

  #integer(first: number, mask: number): number {
    let value = first & mask;
    if (value < mask) return value;
    for (let shift = 0; shift < LONGEST_INTEGER_BITS; shift += 7) {
      const byte = this.#byte();
      value += (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw malformed('a number is too large');
  }

  #byte(): number {
    const byte = this.#block[this.#offset++];
    if (byte === undefined) throw malformed('a field runs past the end');
    return byte;
  }
}

function expand(block: Buffer, start: number, end: number): string {
  let text = '';
  let code = 1;
  for (let offset = start; offset < end; offset++) {
    for (let bit = 7; bit >= 0; bit--) {
      code = code * 2 + ((block[offset]! >> bit) & 1);
      const symbol = SYMBOLS.get(code);
      if (symbol === undefined) continue;
      if (symbol === END_OF_STRING) throw malformed('a string holds its own end');
      text += String.fromCharCode(symbol);
      code = 1;
    }
  }
  // Padding is up to seven bits, all set.
  if (code > 0xff || code & (code + 1)) throw malformed('a string is badly padded');
  return text;
}

function literal(text: string): string {
  if (text.length < 0x7f) return String.fromCharCode(text.length) + text;
  const length = [0x7f];
  let rest = text.length - 0x7f;
  for (; rest > 0x7f; rest >>= 7) length.push((rest & 0x7f) | 0x80);
  return String.fromCharCode(...length, rest) + text;
}

const sizeOf = (header: Header) => header[0].length + header[1].length + ENTRY_OVERHEAD;
const malformed = (why: string) => new RangeError(`Malformed headers: ${why}`);
