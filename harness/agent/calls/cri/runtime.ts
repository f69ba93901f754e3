// The proxy's connection to the container runtime.
import { connect } from 'node:net';
import type { GrpcCode } from '../../protocol.ts';
import { Connection } from '../grpc/connection.ts';
import { headerIn, type Headers } from '../grpc/headers.ts';
import { type Incoming, send } from '../grpc/listen.ts';
import { Body, codeOf, failure, failureFrom, statusHeaders } from '../grpc/reply.ts';
import type { Stream } from '../grpc/stream.ts';
import type { Outcome } from '../intercept.ts';

/** With these the runtime stopped short, perhaps with the work done. */
const UNCERTAIN: readonly GrpcCode[] = ['Canceled', 'DeadlineExceeded', 'Unavailable'];
/** In the place of the proxy's own socket, which is what old kubelets send. */
const AUTHORITY = [':authority', 'localhost'] as const;

export class Runtime {
  readonly #socket: string;
  #connection: Connection | undefined;

  constructor(socket: string) {
    this.#socket = socket;
  }

  /** Makes a unary call, and gives the whole response. */
  exchange(incoming: Incoming, sent: Buffer): Promise<Outcome> {
    const connection = this.#connect();
    const request = forward(incoming, connection);
    const body = new Body();
    let headers: Headers | undefined;
    let trailers: Headers | undefined;
    request.onHeaders = (received) => (headers ? (trailers = received) : (headers = received));
    request.onData = (chunk) => body.add(chunk) || request.cancel();
    request.sendData(sent, true);

    const outcome = (): Outcome => {
      const received = body.whole();
      if (!headers || headerIn(trailers ?? headers, 'grpc-status') === undefined) {
        const reply = failure('Unavailable', this.#whyLost(request));
        return { reply, effect: connection.hasConnected ? undefined : false };
      }
      const reply = { headers, body: received, trailers };
      const code = codeOf(reply);
      return { reply, effect: UNCERTAIN.includes(code) ? undefined : code === 'OK' };
    };
    return new Promise<void>((resolve) => request.onClose.add(resolve))
      .then(outcome)
      .catch((error: unknown) => ({ reply: failureFrom(error) }));
  }

  /** Passes a call of any kind through, both ways, as its bytes come. */
  relay(incoming: Incoming): void {
    const { stream } = incoming;
    const request = forward(incoming, this.#connect());
    let isAnswered = false;
    stream.pipe(request);
    request.pipe(stream);
    request.onHeaders = (headers, isLast) => {
      if (isLast || !stream.hasSentHeaders) stream.sendHeaders(headers, isLast);
      isAnswered = isLast;
    };
    request.onClose.add(() => {
      if (isAnswered) return;
      if (stream.hasSentHeaders) stream.sendHeaders(statusHeaders('Unavailable', this.#whyLost(request)), true);
      else send(stream, failure('Unavailable', this.#whyLost(request)));
    });
  }

  close(): void {
    this.#connection?.close();
  }

  #whyLost({ cause }: Stream): string {
    return `connection error: no answer from the runtime at ${this.#socket}: ${cause}`;
  }

  /** On demand, so that the first call after the runtime's return gets through. */
  #connect(): Connection {
    if (!this.#connection?.takesCalls) this.#connection = new Connection(connect(this.#socket));
    return this.#connection;
  }
}

function forward({ headers, stream }: Incoming, connection: Connection): Stream {
  const request = connection.call([AUTHORITY, ...headers.filter((header) => header[0] !== AUTHORITY[0])]);
  stream.onClose.add(() => request.cancel());
  return request;
}
