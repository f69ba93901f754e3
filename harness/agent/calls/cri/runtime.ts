// The proxy's connection to the container runtime. It never pings, since Go's servers hang up on clients that do.
import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type OutgoingHttpHeaders,
} from 'node:http2';
import { connect as connectSocket } from 'node:net';
import { type Incoming, isGone, send } from '../grpc/listen.ts';
import { Body, failure, failureFrom, type Reply, statusHeaders, statusOf } from '../grpc/reply.ts';
import { SESSION_OPTIONS, WINDOW_BYTES } from '../grpc/session-options.ts';
import type { Outcome } from '../intercept.ts';
import type { GrpcCode } from '../../protocol.ts';

/** With these the runtime stopped short, perhaps with the work done. */
const UNCERTAIN: readonly GrpcCode[] = ['Canceled', 'DeadlineExceeded', 'Unavailable'];

export class Runtime {
  readonly #socket: string;
  #session: ClientHttp2Session | undefined;

  constructor(socket: string) {
    this.#socket = socket;
  }

  /** Makes a unary call, and gives the whole response. */
  exchange(incoming: Incoming, body: Buffer): Promise<Outcome> {
    const { request, whyLost } = this.#open(incoming);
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
          return resolve({ reply: failure('Unavailable', whyLost()), effect: neverSent ? false : undefined });
        }
        const whole = response.whole();
        if (whole instanceof Error) return resolve({ reply: failureFrom(whole) });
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
    this.#session?.destroy();
  }

  #open({ headers, stream }: Incoming) {
    const request = this.#connect().request(headers);
    let cause = 'the call was cut off';
    request.on('error', (error: Error) => (cause = (error.cause instanceof Error ? error.cause : error).message));
    stream.on('close', () => {
      request.close(constants.NGHTTP2_CANCEL);
      // A stream with unread data is never freed.
      request.unpipe().resume();
    });
    return { request, whyLost: () => `connection error: no answer from the runtime at ${this.#socket}: ${cause}` };
  }

  /** On demand, so that the first call after the runtime's return gets through. */
  #connect(): ClientHttp2Session {
    if (this.#session && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const session = connect('http://localhost', {
      ...SESSION_OPTIONS,
      createConnection: () => connectSocket(this.#socket),
    });
    // Each of its calls fails by itself.
    session.on('error', () => {});
    session.on('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    this.#session = session;
    return session;
  }
}

/** `end` may come with no `close` while the caller is still sending, and `close` with no `end` after a reset. */
function whenOver(request: ClientHttp2Stream, then: () => void): void {
  const once = () => {
    request.off('end', once).off('close', once);
    then();
  };
  request.on('end', once).on('close', once);
}
