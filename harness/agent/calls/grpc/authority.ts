// Kubelets up to 1.25 send the socket's path as `:authority`, which Node's HTTP/2 refuses before any code of ours
// could see it. So the client's bytes are mended on their way in. Frames are RFC 9113; header blocks are RFC 7541.
import hpack from 'hpack.js';
import { LARGEST_HEADERS } from './limits.ts';
import { EMPTY } from './protobuf.ts';

const AUTHORITY = 'localhost';
const PREFACE_BYTES = 24;
const HEAD_BYTES = 9;
/** The protocol's defaults, which our server does not raise. */
const LARGEST_PAYLOAD = 16_384;
const TABLE_BYTES = 4096;
const ENTRY_OVERHEAD = 32;

const HEADERS = 0x1;
const CONTINUATION = 0x9;
const END_STREAM = 0x1;
const END_HEADERS = 0x4;
const PADDED = 0x8;
const PRIORITY = 0x20;
const PRIORITY_BYTES = 5;

interface Header {
  name: string;
  value: string;
}

interface Block {
  stream: number;
  flags: number;
  bytes: Buffer;
}

/** For one connection: takes what the client sent, in any pieces, and gives what the server should see. May throw. */
export function createAuthorityMender(): (chunk: Buffer) => Buffer {
  const decompressor = hpack.decompressor.create({ table: { maxSize: TABLE_BYTES } });
  let pending = EMPTY;
  let greeted = false;
  let open: Block | undefined;

  const decode = (bytes: Buffer) => {
    const headers: Header[] = [];
    if (bytes.length > 0) decompressor.write(bytes);
    decompressor.execute();
    for (let header = decompressor.read(); header; header = decompressor.read()) headers.push(header);
    // One byte can stand for a whole entry of the table.
    const size = headers.reduce((sum, { name, value }) => sum + name.length + value.length + ENTRY_OVERHEAD, 0);
    if (size > LARGEST_HEADERS) throw new RangeError(`A header block expands to ${size} bytes`);
    return headers;
  };

  const mend = (frame: Buffer): Buffer[] => {
    const type = frame.readUInt8(3);
    const flags = frame.readUInt8(4);
    const stream = frame.readUInt32BE(5);
    const payload = frame.subarray(HEAD_BYTES);
    if (open) {
      if (type !== CONTINUATION || stream !== open.stream) throw new RangeError('A header block was interrupted');
      open.bytes = Buffer.concat([open.bytes, payload]);
      if (open.bytes.length > LARGEST_HEADERS) throw new RangeError('A header block is too large');
    } else if (type === HEADERS) open = { stream, flags, bytes: fragmentOf(payload, flags) };
    else return [frame];
    if (!(flags & END_HEADERS)) return [];
    const block = open;
    open = undefined;
    return toFrames({ ...block, bytes: encode(withAuthority(decode(block.bytes))) });
  };

  return (chunk) => {
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    const take = (length: number) => {
      const taken = pending.subarray(0, length);
      pending = pending.subarray(length);
      return taken;
    };
    if (!greeted && pending.length < PREFACE_BYTES) return EMPTY;
    const output = greeted ? [] : [take(PREFACE_BYTES)];
    greeted = true;
    while (pending.length >= HEAD_BYTES) {
      const length = pending.readUIntBE(0, 3);
      if (length > LARGEST_PAYLOAD) throw new RangeError('A frame is too large');
      if (pending.length < HEAD_BYTES + length) break;
      output.push(...mend(take(HEAD_BYTES + length)));
    }
    return Buffer.concat(output);
  };
}

function fragmentOf(payload: Buffer, flags: number): Buffer {
  const start = (flags & PADDED ? 1 : 0) + (flags & PRIORITY ? PRIORITY_BYTES : 0);
  const end = payload.length - (flags & PADDED ? payload.readUInt8(0) : 0);
  if (end < start) throw new RangeError('A frame is shorter than its padding');
  return payload.subarray(start, end);
}

function withAuthority(headers: Header[]): Header[] {
  if (!headers.some(({ name }) => name === ':method')) return headers;
  return [{ name: ':authority', value: AUTHORITY }, ...headers.filter(({ name }) => name !== ':authority')];
}

/** As plain literals that are never indexed, so that the server's table stays empty. */
function encode(headers: Header[]): Buffer {
  const literal = (text: string) => {
    if (text.length < 0x7f) return String.fromCharCode(text.length) + text;
    const length = [0x7f];
    let rest = text.length - 0x7f;
    for (; rest > 0x7f; rest >>= 7) length.push((rest & 0x7f) | 0x80);
    return String.fromCharCode(...length, rest) + text;
  };
  return Buffer.from(headers.map(({ name, value }) => `\0${literal(name)}${literal(value)}`).join(''), 'latin1');
}

function toFrames({ stream, flags, bytes }: Block): Buffer[] {
  const frames: Buffer[] = [];
  for (let offset = 0; offset === 0 || offset < bytes.length; offset += LARGEST_PAYLOAD) {
    const payload = bytes.subarray(offset, offset + LARGEST_PAYLOAD);
    const last = offset + LARGEST_PAYLOAD >= bytes.length;
    const head = Buffer.alloc(HEAD_BYTES);
    head.writeUIntBE(payload.length, 0, 3);
    head.writeUInt8(offset === 0 ? HEADERS : CONTINUATION, 3);
    head.writeUInt8((offset === 0 ? flags & END_STREAM : 0) | (last ? END_HEADERS : 0), 4);
    head.writeUInt32BE(stream, 5);
    frames.push(head, payload);
  }
  return frames;
}
