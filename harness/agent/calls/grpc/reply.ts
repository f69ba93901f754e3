// gRPC's framing of messages and statuses: https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-HTTP2.md
import type { OutgoingHttpHeaders } from 'node:http2';
import { messageOf } from '../../../errors.ts';
import { GRPC_CODES, type GrpcCode } from '../../protocol.ts';
import { LARGEST_MESSAGE } from './limits.ts';
import { EMPTY } from './protobuf.ts';

const PREFIX_BYTES = 5;
/** About what it takes to keep a piece of a message, however short. */
const CHUNK_OVERHEAD = 100;
/** All but printable ASCII, the percent sign, and the outer spaces that HTTP/2 forbids. */
const MUST_ESCAPE = /[^ -$&-~]+|^ | $/g;
const GRPC_HEADERS = { ':status': 200, 'content-type': 'application/grpc' };

/** A whole response as it is on the wire. Without `trailers`, the status is among the headers. */
export interface Reply {
  headers: OutgoingHttpHeaders;
  body: Buffer;
  trailers?: OutgoingHttpHeaders;
}

export class GrpcError extends Error {
  readonly code: GrpcCode;

  constructor(code: GrpcCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** A unary request or response, as its pieces come. */
export class Body {
  readonly #chunks: Buffer[] = [];
  #bytes = 0;

  add(chunk: Buffer): void {
    this.#bytes += Math.max(chunk.length, CHUNK_OVERHEAD);
    if (this.#bytes <= LARGEST_MESSAGE) this.#chunks.push(chunk);
  }

  whole(): Buffer | GrpcError {
    if (this.#bytes <= LARGEST_MESSAGE) return Buffer.concat(this.#chunks);
    return new GrpcError('ResourceExhausted', `kube-teardown's agent takes no message over ${LARGEST_MESSAGE} bytes`);
  }
}

export function success(message: Buffer = EMPTY): Reply {
  return { headers: GRPC_HEADERS, body: frame(message), trailers: { 'grpc-status': '0' } };
}

export function failure(code: GrpcCode, message: string): Reply {
  return { headers: { ...GRPC_HEADERS, ...statusHeaders(code, message) }, body: EMPTY };
}

export function failureFrom(error: unknown): Reply {
  const code = error instanceof GrpcError ? error.code : 'Internal';
  return failure(code, messageOf(error));
}

export function statusHeaders(code: GrpcCode, message: string): OutgoingHttpHeaders {
  // The round trip through a buffer replaces lone surrogates, on which the encoder throws.
  const encoded = Buffer.from(message).toString().replaceAll(MUST_ESCAPE, encodeURIComponent);
  return { 'grpc-status': String(GRPC_CODES.indexOf(code)), 'grpc-message': encoded };
}

export function statusOf(reply: Reply): { code: GrpcCode; message: string } {
  const status = reply.trailers ?? reply.headers;
  const code = GRPC_CODES[Number(status['grpc-status'])] ?? 'Unknown';
  const message = String(status['grpc-message'] ?? '');
  try {
    return { code, message: decodeURIComponent(message) };
  } catch {
    return { code, message };
  }
}

export function frame(message: Buffer): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/** Neither the kubelet nor containerd compresses. */
export function unframe(body: Buffer): Buffer {
  if (body.length < PREFIX_BYTES || body[0] !== 0 || body.readUInt32BE(1) !== body.length - PREFIX_BYTES) {
    throw new RangeError('Expected exactly one uncompressed gRPC message');
  }
  return body.subarray(PREFIX_BYTES);
}

/** A stream's messages end to end, which protobuf reads as one that has all their items. */
export function unframeAll(body: Buffer): Buffer {
  const messages: Buffer[] = [];
  for (let at = 0; at < body.length; at += PREFIX_BYTES + messages.at(-1)!.length) {
    messages.push(unframe(body.subarray(at, at + PREFIX_BYTES + body.readUInt32BE(at + 1))));
  }
  return Buffer.concat(messages);
}
