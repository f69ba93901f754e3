// HTTP/2 by hand, for what no client library would send.
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { type Frame, frameReader } from '../../../../harness/agent/calls/grpc/frames.ts';
import type { Headers } from '../../../../harness/agent/calls/grpc/headers.ts';
import type { Defer } from './peer.ts';

const hpack = createRequire(import.meta.url)('hpack.js');
const TABLE = { table: { maxSize: 4096 } };

/** Compresses as Go does, with Huffman codes and a table that spans the connection. */
export function createEncoder() {
  const compressor = hpack.compressor.create(TABLE);
  return (headers: Headers): Buffer => {
    compressor.write(headers.map(([name, value]) => ({ name, value })));
    return compressor.read();
  };
}

export function decodeWithLibrary(block: Buffer): Headers {
  const decompressor = hpack.decompressor.create(TABLE);
  decompressor.write(block);
  decompressor.execute();
  const headers: [string, string][] = [];
  for (let next = decompressor.read(); next; next = decompressor.read()) headers.push([next.name, next.value]);
  return headers;
}

export const requestHeaders = (path: string, authority = 'localhost'): Headers =>
  Object.entries({
    ':method': 'POST',
    ':scheme': 'http',
    ':path': path,
    ':authority': authority,
    'content-type': 'application/grpc',
    te: 'trailers',
  });

export function dialRaw(defer: Defer, path: string) {
  const socket = connect(path).on('error', () => {});
  defer(() => socket.destroy());
  const frames: Frame[] = [];
  socket.on(
    'data',
    frameReader(Buffer.alloc(0), (frame) => frames.push(frame)),
  );
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const received = (type: number) => frames.filter((frame) => frame.type === type);
  const bytesOf = (type: number) => Buffer.concat(received(type).map(({ payload }) => payload));
  return { socket, closed, received, bytesOf, send: (...pieces: Buffer[]) => socket.write(Buffer.concat(pieces)) };
}
