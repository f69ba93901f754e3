// As much of HTTP/2 as gRPC needs between two daemons on a unix socket. Node's own took half of an idle agent's processor
// time, and refuses the socket path that kubelets up to 1.25 send as `:authority`.
// It never pings, since Go's servers hang up on clients that do. It does not heed a server's limit on concurrent calls:
// one that a server refuses for that reason fails as Unavailable.
import type { Socket } from 'node:net';
import { encodeFrame, ERROR, FLAG, type Frame, frameReader, LARGEST_NUMBER, PREFACE, TYPE, uint32 } from './frames.ts';
import { HeaderDecoder, type Headers } from './headers.ts';
import { LARGEST_BACKLOG, MOST_CALLS } from './limits.ts';
import { EMPTY } from './protobuf.ts';
import { Stream, WINDOW_BYTES, type Wire } from './stream.ts';

const DEFAULT_WINDOW = 65_535;
const INITIAL_WINDOW_SETTING = 4;
const SETTING_BYTES = 6;
const SETTINGS = Buffer.concat([Buffer.from([0, INITIAL_WINDOW_SETTING]), uint32(WINDOW_BYTES)]);

type OnCall = (stream: Stream, headers: Headers) => void;

export class Connection implements Wire {
  readonly isServer: boolean;
  window = DEFAULT_WINDOW;
  /** Until the socket connects, nothing can have reached the peer. */
  hasConnected: boolean;

  readonly #socket: Socket;
  readonly #onCall: OnCall | undefined;
  readonly #streams = new Map<number, Stream>();
  readonly #decoder = new HeaderDecoder();
  #output: Buffer[] = [];
  #streamWindow = DEFAULT_WINDOW;
  #owed = 0;
  #lastId = -1;
  #isDraining = false;

  /** With `onCall` it is the server's end. */
  constructor(socket: Socket, onCall?: OnCall) {
    this.#socket = socket;
    this.#onCall = onCall;
    this.isServer = this.hasConnected = onCall !== undefined;
    const read = frameReader(onCall ? PREFACE : EMPTY, (frame) => this.#take(frame));
    socket.on('data', (chunk: Buffer) => {
      try {
        read(chunk);
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
        this.#refuse(error.message);
      }
    });
    socket.on('connect', () => (this.hasConnected = true));
    socket.on('error', (error) => this.close(error.message));
    socket.on('end', () => this.close());
    socket.on('close', () => this.close());
    if (!onCall) socket.write(PREFACE);
    this.write(TYPE.settings, 0, 0, SETTINGS);
    this.write(TYPE.window, 0, 0, uint32(WINDOW_BYTES - DEFAULT_WINDOW));
  }

  get takesCalls(): boolean {
    return !this.#isDraining && !this.#socket.destroyed;
  }

  call(headers: Headers): Stream {
    const stream = this.#open(this.#lastId + 2);
    if (stream.id === LARGEST_NUMBER) this.#isDraining = true;
    stream.sendHeaders(headers, false);
    return stream;
  }

  /** With no goodbye. Its calls are over by the time that this returns. */
  close(cause = 'the connection was closed'): void {
    this.#socket.destroy();
    for (const stream of this.#streams.values()) stream.close(cause);
  }

  /** Frames that are written together take one system call. */
  write(type: number, flags: number, stream: number, payload: Buffer): void {
    if (this.#output.push(encodeFrame(type, flags, stream, payload)) === 1) void Promise.resolve().then(this.#flush);
  }

  forget(stream: Stream): void {
    this.#streams.delete(stream.id);
    if (this.#isDraining && this.#streams.size === 0) this.close();
  }

  readonly #flush = () => {
    const frames = this.#output;
    this.#output = [];
    if (this.#socket.destroyed) return;
    if (this.#socket.writableLength > LARGEST_BACKLOG) return this.close('the peer has stopped reading');
    this.#socket.write(frames.length === 1 ? frames[0]! : Buffer.concat(frames));
  };

  #open(id: number): Stream {
    const stream = new Stream(this, id, this.#streamWindow);
    this.#lastId = id;
    this.#streams.set(id, stream);
    return stream;
  }

  /** A frame of an unknown type, or for a call that is over, is passed by. */
  #take({ type, flags, stream: id, payload, length }: Frame) {
    if (this.#socket.destroyed) return;
    const stream = this.#streams.get(id);
    const isLast = (flags & FLAG.endStream) !== 0;
    if (type === TYPE.headers) {
      const headers = this.#decoder.decode(payload);
      if (stream) stream.receiveHeaders(headers, isLast);
      else if (this.#onCall && id > this.#lastId) this.#accept(id, headers, isLast, this.#onCall);
    } else if (type === TYPE.data) {
      this.#giveRoom(length);
      stream?.receiveData(payload, length, isLast);
    } else if (type === TYPE.window) {
      const more = payload.readInt32BE(0) & LARGEST_NUMBER;
      if (id === 0) this.#widen(more, 0);
      else stream?.resume(more);
    } else if (type === TYPE.ping && !(flags & FLAG.ack)) this.write(TYPE.ping, FLAG.ack, 0, payload);
    else if (type === TYPE.settings && !(flags & FLAG.ack)) this.#adopt(payload);
    else if (type === TYPE.reset) stream?.close(`the call was reset with code ${payload.readUInt32BE(0)}`);
    else if (type === TYPE.goAway && !this.isServer) this.#drain(payload);
  }

  #accept(id: number, headers: Headers, isLast: boolean, onCall: OnCall) {
    if (id % 2 === 0) throw new RangeError(`A call cannot have the even number ${id}`);
    if (this.#streams.size >= MOST_CALLS) {
      this.#lastId = id;
      return this.write(TYPE.reset, 0, id, uint32(ERROR.refused));
    }
    const stream = this.#open(id);
    onCall(stream, headers);
    if (isLast) stream.receiveData(EMPTY, 0, true);
  }

  /** At once, as it is each stream's own window that holds a sender back. */
  #giveRoom(received: number) {
    this.#owed += received;
    if (this.#owed < WINDOW_BYTES / 2) return;
    this.write(TYPE.window, 0, 0, uint32(this.#owed));
    this.#owed = 0;
  }

  #widen(connection: number, eachStream: number) {
    const wasFull = this.window <= 0;
    this.window += connection;
    this.#streamWindow += eachStream;
    if (wasFull || eachStream !== 0) for (const stream of this.#streams.values()) stream.resume(eachStream);
  }

  #adopt(settings: Buffer) {
    if (settings.length % SETTING_BYTES !== 0) throw new RangeError(`Settings cannot have ${settings.length} bytes`);
    let window = this.#streamWindow;
    for (let offset = 0; offset < settings.length; offset += SETTING_BYTES) {
      if (settings.readUInt16BE(offset) === INITIAL_WINDOW_SETTING) window = settings.readUInt32BE(offset + 2);
    }
    this.write(TYPE.settings, FLAG.ack, 0, EMPTY);
    this.#widen(0, window - this.#streamWindow);
  }

  /** The server will finish the calls up to the one that it names. */
  #drain(goAway: Buffer) {
    if (goAway.length < 4) throw new RangeError('A goodbye names no call');
    const last = goAway.readInt32BE(0) & LARGEST_NUMBER;
    this.#isDraining = true;
    for (const stream of this.#streams.values()) if (stream.id > last) stream.close('the server is going away');
    if (this.#streams.size === 0) this.close();
  }

  #refuse(why: string) {
    const last = this.isServer ? Math.max(0, this.#lastId) : 0;
    this.write(TYPE.goAway, 0, 0, Buffer.concat([uint32(last), uint32(ERROR.protocol), Buffer.from(why)]));
    this.#flush();
    this.close(why);
  }
}
