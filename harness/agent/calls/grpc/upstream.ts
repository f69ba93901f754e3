// A proxy's connection to the runtime or to a driver. It never pings, since Go's servers hang up on clients that do.
import { once } from 'node:events';
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type OutgoingHttpHeaders,
} from 'node:http2';
import { connect as connectSocket } from 'node:net';
import { type Incoming, isGone, send } from './listen.ts';
import { EMPTY } from './protobuf.ts';
import { Body, failure, failureFrom, frame, GrpcError, type Reply, statusHeaders, statusOf, unframe } from './reply.ts';
import { SESSION_OPTIONS, WINDOW_BYTES } from './session-options.ts';
import type { Outcome } from '../intercept.ts';
import type { GrpcCode } from '../../protocol.ts';

/** With these the callee stopped short, perhaps with the work done. */
const UNCERTAIN: readonly GrpcCode[] = ['Canceled', 'DeadlineExceeded', 'Unavailable'];

const ASK_TIMEOUT_MS = 10_000;

/** A call of the agent's own has no caller's stream. */
type Outgoing = Pick<Incoming, 'headers'> & Partial<Incoming>;

export class Upstream {
  readonly #socket: string;
  readonly #callee: string;
  readonly #onClose: (() => void) | undefined;
  /** The last takes new calls. The others were told to go away, and may still have calls. */
  readonly #sessions = new Set<ClientHttp2Session>();
  #session: ClientHttp2Session | undefined;

  /** `callee` is how errors name it. `onClose` hears of the end of each connection that was made. */
  constructor(socket: string, callee: string, onClose?: () => void) {
    this.#socket = socket;
    this.#callee = callee;
    this.#onClose = onClose;
  }

  /** Makes a call with an empty request, such as `csi.v1.Identity/Probe`, and gives its message. */
  async ask(method: string): Promise<Buffer> {
    const headers = {
      ':method': 'POST',
      ':path': `/${method}`,
      'content-type': 'application/grpc',
      'grpc-timeout': `${ASK_TIMEOUT_MS}m`,
      te: 'trailers',
    };
    const { reply } = await this.exchange({ headers }, frame(EMPTY));
    const { code, message } = statusOf(reply);
    if (code !== 'OK') throw new GrpcError(code, message);
    return unframe(reply.body);
  }

  /** Connects, unless it is connected. */
  async isReachable(): Promise<boolean> {
    const session = this.#connect();
    if (!session.connecting) return true;
    return new Promise((resolve) => session.once('connect', () => resolve(true)).once('close', () => resolve(false)));
  }

  /** Until no connection is left. */
  async lost(): Promise<void> {
    for (const session of this.#sessions) await once(session, 'close').catch(() => {});
  }

  /** Makes a unary call, and gives the whole response. */
  exchange(outgoing: Outgoing, body: Buffer): Promise<Outcome> {
    const { request, whyLost } = this.#open(outgoing);
    const response = new Body();
    let headers: OutgoingHttpHeaders | undefined;
    let trailers: OutgoingHttpHeaders | undefined;
    request.on('response', (received) => (headers = received));
    request.on('trailers', (received) => (trailers = received));
    request.on('data', (chunk: Buffer) => response.add(chunk));
    request.end(body);
    return new Promise((resolve) =>
      whenOver(request, () => {
        if (!headers || (trailers ?? headers)['grpc-status'] === undefined) {
          const neverSent = request.id === undefined;
          return resolve({
            reply: failure('Unavailable', whyLost()),
            effect: neverSent ? false : undefined,
            isLost: true,
          });
        }
        const whole = response.whole();
        if (whole instanceof Error) return resolve({ reply: failureFrom(whole), isLost: true });
        const reply: Reply = { headers, body: whole, trailers };
        const { code } = statusOf(reply);
        resolve({ reply, effect: UNCERTAIN.includes(code) ? undefined : code === 'OK' });
      }),
    );
  }

  /** Passes a call of any kind through, both ways, as its bytes come. */
  relay(incoming: Incoming): void {
    const { stream } = incoming;
    const { request, whyLost } = this.#open(incoming);
    let trailers: OutgoingHttpHeaders | undefined;
    request.on('response', (headers, flags) => {
      if (isGone(stream)) return;
      const endStream = Boolean(flags & constants.NGHTTP2_FLAG_END_STREAM);
      stream.respond(headers, { endStream, waitForTrailers: !endStream });
      if (endStream) request.resume();
      else request.pipe(stream, { end: false });
    });
    request.on('trailers', (received) => (trailers = received));
    stream.on('wantTrailers', () => {
      if (!isGone(stream)) stream.sendTrailers(trailers ?? statusHeaders('Unavailable', whyLost()));
    });
    whenOver(request, () => {
      stream.unpipe(request).resume();
      if (stream.headersSent) stream.end();
      else send(stream, failure('Unavailable', whyLost()));
    });
    stream.pipe(request);
  }

  close(): void {
    for (const session of this.#sessions) session.destroy();
  }

  #open({ headers, stream }: Outgoing) {
    const request = this.#connect().request(headers);
    let cause = 'the call was cut off';
    request.on('error', (error: Error) => (cause = (error.cause instanceof Error ? error.cause : error).message));
    stream?.on('close', () => {
      request.close(constants.NGHTTP2_CANCEL);
      // A stream with unread data is never freed.
      request.unpipe().resume();
    });
    return { request, whyLost: () => `connection error: no answer from ${this.#callee}: ${cause}` };
  }

  /** On demand, so that the first call after the callee's return gets through. */
  #connect(): ClientHttp2Session {
    if (this.#session && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const session = connect('http://localhost', {
      ...SESSION_OPTIONS,
      createConnection: () => connectSocket(this.#socket),
    });
    // Each of its calls fails by itself.
    session.on('error', () => {});
    session.on('close', () => this.#sessions.delete(session));
    session.on('connect', () => {
      if (!session.destroyed) session.setLocalWindowSize(WINDOW_BYTES);
      if (this.#onClose) session.on('close', this.#onClose);
    });
    this.#sessions.add(session);
    this.#session = session;
    return session;
  }
}

/** `end` may come with no `close` while the caller is still sending, and `close` with no `end` after a reset. */
function whenOver(request: ClientHttp2Stream, then: () => void): void {
  const over = () => {
    request.off('end', over).off('close', over);
    then();
  };
  request.on('end', over).on('close', over);
}
