// The course of one unary call, the same for CRI and CSI: the rules before, the call itself, the rules after.
import type { ServerHttp2Stream } from 'node:http2';
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import type { CallAction } from '../protocol.ts';
import { shorten } from '../shorten.ts';
import { isGone, send } from './grpc/listen.ts';
import { withField } from './grpc/protobuf.ts';
import { failure, failureFrom, frame, type Reply, statusOf, success, unframe } from './grpc/reply.ts';
import type { Armed, Rules, Subject } from './rules.ts';

const MESSAGE_CHARACTERS = { longest: 299, tail: 199 };
const PREFIX_DIGITS = 10;

type CallReport = Extract<NodeReport, { kind: 'call' }>;

export interface Outcome {
  reply: Reply;
  /** Absent when nobody can tell, as when the callee died with the call in hand. */
  effect?: boolean;
  /** The reply is not the callee's. */
  isLost?: true;
  /** For the record of the call's end. */
  facts?: Pick<CallReport, 'answered' | 'before' | 'after'>;
}

export interface Call {
  api: CallReport['api'];
  method: string;
  /** `perform` may add what the response tells. */
  subject: Subject;
  /** It changes something, and so is always recorded. */
  changes: boolean;
  stream: ServerHttp2Stream;
  /** The request, framed. */
  body: Buffer;
  perform(body: Buffer): Promise<Outcome>;
}

export type Intercept = (call: Call) => Promise<void>;

export function createIntercept(rules: Rules, report: (event: NodeReport) => void): Intercept {
  // Random, because a count alone would repeat after a restart.
  const prefix = Math.floor(Math.random() * 16 ** PREFIX_DIGITS)
    .toString(16)
    .padStart(PREFIX_DIGITS, '0');
  let count = 0;

  return async (call) => {
    const { method, subject, stream } = call;
    const id = `${prefix}-${++count}`;
    let rule: string | undefined;
    let effect: boolean | undefined = false;
    let facts: Outcome['facts'];
    const record = (stage: CallReport['stage'], more?: Partial<CallReport>) =>
      report({ kind: 'call', api: call.api, id, method, stage, ...describe(subject), rule, ...more });

    /** Gives the body to go on with, or an answer in its place. */
    const apply = async (matching: Armed[], body: Buffer): Promise<Buffer | Reply> => {
      for (const armed of matching) {
        if (armed.left === 0 || isGone(stream)) continue;
        armed.left--;
        rule = armed.rule.id;
        const { action } = armed.rule;
        record('caught', { heldMs: action.do === 'hold' ? undefined : action.do === 'delay' ? action.ms : 0 });
        if (action.do === 'answer') return answer(action, rule);
        if (action.do === 'rewrite') body = frame(withField(unframe(body), action.field, action.value));
        else await wait(armed, stream);
      }
      return body;
    };

    const conduct = async (): Promise<Reply | undefined> => {
      const request = await apply(rules.matching(method, subject, 'before'), call.body);
      if (isGone(stream)) return undefined;
      if (!Buffer.isBuffer(request)) return request;
      const outcome = await call.perform(request);
      ({ effect, facts } = outcome);
      if (!effect) return outcome.reply;
      // Chosen first, so that a rule does not catch the very call that wakes it.
      const matching = rules.matching(method, subject, 'after');
      rules.tookEffect(method, subject);
      const response = await apply(matching, outcome.reply.body);
      return Buffer.isBuffer(response) ? { ...outcome.reply, body: response } : response;
    };

    if (call.changes) record('begin');
    const conducted = await conduct().catch(failureFrom);
    const reply = conducted && !isGone(stream) ? conducted : failure('Canceled', 'the caller went away');
    const { code, message } = statusOf(reply);
    const aboutPod = subject.pod !== undefined || subject.container !== undefined;
    if (call.changes || rule !== undefined || (code !== 'OK' && aboutPod)) {
      record('end', { code, message: shorten(message, MESSAGE_CHARACTERS) || undefined, effect, ...facts });
    }
    send(stream, reply);
  };
}

function answer({ code, message }: Extract<CallAction, { do: 'answer' }>, rule: string): Reply {
  return code === 'OK' ? success() : failure(code, message ?? `kube-teardown fault ${rule}`);
}

/** Until the delay is over, the rule is disarmed or the caller has gone. */
function wait({ rule: { action }, releases }: Armed, stream: ServerHttp2Stream): Promise<void> {
  return new Promise((resolve) => {
    const release = () => {
      clearTimeout(timer);
      releases.delete(release);
      stream.off('close', release);
      resolve();
    };
    const timer = action.do === 'delay' ? setTimeout(release, action.ms) : undefined;
    releases.add(release);
    stream.on('close', release);
  });
}

function describe({ pod, container, volume, ...rest }: Subject) {
  return { pod: pod?.uid, container: container ? shortId(container) : undefined, volume: volume || undefined, ...rest };
}
