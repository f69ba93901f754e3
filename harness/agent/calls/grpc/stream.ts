import { ERROR, FLAG, LARGEST_PAYLOAD, TYPE, uint32 } from './frames.ts';
import { encodeHeaders, type Headers } from './headers.ts';

/** The protocol's 64 KiB would need hundreds of round trips for a large list. */
export const WINDOW_BYTES = 1 << 20;

/** What a stream has of its connection. */
export interface Wire {
  readonly isServer: boolean;
  /** How much data the peer will take, over all streams. */
  window: number;
  write(type: number, flags: number, stream: number, payload: Buffer): void;
  forget(stream: Stream): void;
}

/** One call, at either end. It is over when its response is, and what is sent after that is dropped. */
export class Stream {
  readonly id: number;
  /** Those of a response, and then its trailers. */
  onHeaders: (headers: Headers, isLast: boolean) => void = ignore;
  onData: (chunk: Buffer, isLast: boolean) => void = ignore;
  /** Called once each, however it ends. */
  readonly onClose = new Set<() => void>();
  isClosed = false;
  hasSentHeaders = false;
  /** Why it closed, if that was before the end of the response. */
  cause = 'the call was cut off';

  readonly #wire: Wire;
  readonly #unsent: { type: number; bytes: Buffer; isLast: boolean }[] = [];
  #window: number;
  /** Bytes received, for which the peer has not been given room again. */
  #owed = 0;
  #hasSentAll = false;
  #hasReceivedAll = false;
  #source: Stream | undefined;
  #sink: Stream | undefined;

  constructor(wire: Wire, id: number, window: number) {
    this.#wire = wire;
    this.id = id;
    this.#window = window;
  }

  sendHeaders(headers: Headers, isLast: boolean): void {
    this.hasSentHeaders = true;
    this.#send(TYPE.headers, encodeHeaders(headers), isLast);
  }

  sendData(bytes: Buffer, isLast: boolean): void {
    if (bytes.length > 0 || isLast) this.#send(TYPE.data, bytes, isLast);
  }

  /** Passes data on, and takes it no faster than the other stream's peer does. */
  pipe(sink: Stream): void {
    this.#sink = sink;
    sink.#source = this;
    this.onData = (chunk, isLast) => sink.sendData(chunk, isLast);
  }

  cancel(): void {
    if (!this.isClosed) this.#wire.write(TYPE.reset, 0, this.id, uint32(ERROR.cancel));
    this.close();
  }

  // The rest is for the connection.

  receiveHeaders(headers: Headers, isLast: boolean): void {
    if (this.#wire.isServer) throw new RangeError('A gRPC request has no trailers');
    this.onHeaders(headers, isLast);
    this.#hasReceivedAll = isLast;
    if (isLast) this.#finish();
  }

  receiveData(chunk: Buffer, counted: number, isLast: boolean): void {
    this.#owed += counted;
    if (this.#owed > WINDOW_BYTES) throw new RangeError('The peer sent more than its window allows');
    if (this.#hasReceivedAll) throw new RangeError('The peer sent data after the end of its request');
    this.#hasReceivedAll = isLast;
    this.onData(chunk, isLast);
    if (isLast && !this.#wire.isServer) this.#finish();
    this.#giveRoom();
  }

  /** Sends what now fits, with `more` added to this stream's window. */
  resume(more: number): void {
    this.#window += more;
    const wire = this.#wire;
    for (let next = this.#unsent[0]; next; next = this.#unsent[0]) {
      const { type, bytes, isLast } = next;
      const room = type === TYPE.data ? Math.max(0, Math.min(this.#window, wire.window)) : Infinity;
      const length = Math.min(bytes.length, LARGEST_PAYLOAD, room);
      const isWhole = length === bytes.length;
      if (length === 0 && !isWhole) return;
      if (type === TYPE.data) {
        wire.write(type, isLast && isWhole ? FLAG.endStream : 0, this.id, bytes.subarray(0, length));
        this.#window -= length;
        wire.window -= length;
      } else {
        const flags = (isLast && type === TYPE.headers ? FLAG.endStream : 0) | (isWhole ? FLAG.endHeaders : 0);
        wire.write(type, flags, this.id, bytes.subarray(0, length));
        next.type = TYPE.continuation;
      }
      if (isWhole) this.#unsent.shift();
      else next.bytes = bytes.subarray(length);
      if (isWhole && isLast) this.#hasSentAll = true;
    }
    if (this.#hasSentAll && wire.isServer) this.#finish();
    else if (this.#source) this.#source.#giveRoom();
  }

  close(cause = this.cause): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.cause = cause;
    this.#unsent.length = 0;
    this.#wire.forget(this);
    for (const listener of this.onClose) listener();
  }

  #send(type: number, bytes: Buffer, isLast: boolean) {
    if (this.isClosed || this.#hasSentAll || this.#unsent.at(-1)?.isLast) return;
    this.#unsent.push({ type, bytes, isLast });
    this.resume(0);
  }

  #giveRoom() {
    if (this.#owed < WINDOW_BYTES / 2 || this.isClosed || (this.#sink && this.#sink.#unsent.length > 0)) return;
    this.#wire.write(TYPE.window, 0, this.id, uint32(this.#owed));
    this.#owed = 0;
  }

  /** A request that is still coming is of no use once its response has ended. */
  #finish() {
    const isComplete = this.#hasSentAll && this.#hasReceivedAll;
    if (!isComplete && !this.isClosed) this.#wire.write(TYPE.reset, 0, this.id, uint32(ERROR.none));
    this.close();
  }
}

function ignore() {}
