// HTTP/2's frames, as in RFC 9113. Malformed input throws a RangeError.
import { LARGEST_HEADERS } from './limits.ts';
import { EMPTY } from './protobuf.ts';

export const TYPE = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, goAway: 7, window: 8, continuation: 9 };
export const FLAG = { endStream: 0x1, ack: 0x1, endHeaders: 0x4, padded: 0x8, priority: 0x20 };
export const ERROR = { none: 0, protocol: 1, refused: 7, cancel: 8 };
export const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
/** The protocol's default, which we neither raise nor go beyond. */
export const LARGEST_PAYLOAD = 16_384;
/** Of stream ids, and of windows. */
export const LARGEST_NUMBER = 2 ** 31 - 1;

const HEAD_BYTES = 9;
const PRIORITY_BYTES = 5;
const EXACT_BYTES = new Map([
  [TYPE.reset, 4],
  [TYPE.ping, 8],
  [TYPE.window, 4],
]);

export interface Frame {
  type: number;
  flags: number;
  stream: number;
  /** Without padding. That of headers is the whole block, with its continuations. */
  payload: Buffer;
  /** With padding, as flow control counts it. */
  length: number;
}

/** For one connection: takes what the peer sent, in any pieces. */
export function frameReader(preface: Buffer, onFrame: (frame: Frame) => void): (chunk: Buffer) => void {
  let rest = EMPTY;
  let awaited = preface;
  let block: { first: Frame; parts: Buffer[]; bytes: number } | undefined;

  function take(frame: Frame) {
    if (!block) {
      if (frame.type === TYPE.continuation) throw new RangeError('A continuation follows no headers');
      if (frame.type !== TYPE.headers || frame.flags & FLAG.endHeaders) return onFrame(frame);
      block = { first: frame, parts: [], bytes: 0 };
    } else if (frame.type !== TYPE.continuation || frame.stream !== block.first.stream) {
      throw new RangeError('A block of headers was interrupted');
    }
    block.parts.push(frame.payload);
    block.bytes += HEAD_BYTES + frame.length;
    if (block.bytes > LARGEST_HEADERS) throw new RangeError(`Headers take over ${LARGEST_HEADERS} bytes`);
    if (!(frame.flags & FLAG.endHeaders)) return;
    const whole = { ...block.first, payload: Buffer.concat(block.parts) };
    block = undefined;
    onFrame(whole);
  }

  return (chunk) => {
    const bytes = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    let offset = Math.min(awaited.length, bytes.length);
    if (offset > 0) {
      if (bytes.compare(awaited, 0, offset, 0, offset) !== 0) throw new RangeError('The peer does not speak HTTP/2');
      awaited = awaited.subarray(offset);
    }
    while (offset + HEAD_BYTES <= bytes.length) {
      const length = (bytes[offset]! << 16) | (bytes[offset + 1]! << 8) | bytes[offset + 2]!;
      if (length > LARGEST_PAYLOAD) throw new RangeError(`A frame has ${length} bytes, over ${LARGEST_PAYLOAD}`);
      if (offset + HEAD_BYTES + length > bytes.length) break;
      take(frameAt(bytes, offset, length));
      offset += HEAD_BYTES + length;
    }
    rest = offset < bytes.length ? bytes.subarray(offset) : EMPTY;
  };
}

export function encodeFrame(type: number, flags: number, stream: number, payload: Buffer): Buffer {
  const frame = Buffer.allocUnsafe(HEAD_BYTES + payload.length);
  frame.writeUInt32BE((payload.length << 8) | type, 0);
  frame[4] = flags;
  frame.writeUInt32BE(stream, 5);
  frame.set(payload, HEAD_BYTES);
  return frame;
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function frameAt(bytes: Buffer, offset: number, length: number): Frame {
  const type = bytes[offset + 3]!;
  const flags = bytes[offset + 4]!;
  let start = offset + HEAD_BYTES;
  let end = start + length;
  if (flags & FLAG.padded && (type === TYPE.data || type === TYPE.headers)) end -= bytes[start++] ?? 0;
  if (flags & FLAG.priority && type === TYPE.headers) start += PRIORITY_BYTES;
  if (end < start || length !== (EXACT_BYTES.get(type) ?? length)) {
    throw new RangeError(`A frame of type ${type} cannot have ${length} bytes`);
  }
  const stream = bytes.readInt32BE(offset + 5) & LARGEST_NUMBER;
  return { type, flags, stream, payload: bytes.subarray(start, end), length };
}
