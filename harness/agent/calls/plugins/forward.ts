// A call to another's driver takes the same course as any other. What is added is the driver's own answer, and what the
// kernel had at the call's path on either side of it, as only those tell the driver's doing from a rule's.
import { lstatSync } from 'node:fs';
import type { PathState } from '../../../history/events.ts';
import { saysBusy } from '../../observers/busy.ts';
import { ifPresent, namesIn } from '../../observers/files.ts';
import { type Incoming, receive } from '../grpc/listen.ts';
import { ifReadable, stringAt } from '../grpc/protobuf.ts';
import { statusOf, unframe } from '../grpc/reply.ts';
import type { Upstream } from '../grpc/upstream.ts';
import type { Intercept, Outcome } from '../intercept.ts';
import type { Pod, Rules, Subject } from '../rules.ts';
import { CHANGING, CREATED_VOLUME_ID, secretsIn, subjectOf } from './methods.ts';

export interface ForwardOptions {
  rules: Rules;
  intercept: Intercept;
  named: (pod: Pod) => Pod;
  conceal: (value: string) => void;
  /** How many mounts the node has at or below this path, right now. */
  mountsAt: (path: string) => number;
  onBusy: (path: string) => void;
}

export async function forward(
  incoming: Incoming,
  upstream: Upstream,
  driver: string | undefined,
  { rules, intercept, named, conceal, mountsAt, onBusy }: ForwardOptions,
): Promise<void> {
  const { method, stream } = incoming;
  const known = CHANGING.get(method);
  if (!known && !rules.mention(method)) return upstream.relay(incoming);
  const body = await receive(stream);
  if (!body) return;
  for (const value of ifReadable(() => secretsIn(method, unframe(body))) ?? []) conceal(value);
  const subject: Subject = { driver, ...ifReadable(() => subjectOf(method, unframe(body))) };
  subject.pod &&= named(subject.pod);
  const path = known?.path && ifReadable(() => stringAt(unframe(body), [known.path!]));

  const perform = async (sent: Buffer): Promise<Outcome> => {
    const before = path ? stateOf(path, mountsAt(path)) : undefined;
    const outcome = await upstream.exchange(incoming, sent);
    // A driver does not answer for a request that a rule has changed.
    if (outcome.isLost || sent !== body) return outcome;
    const { code, message } = statusOf(outcome.reply);
    if (method === 'CreateVolume' && code === 'OK')
      subject.handle = ifReadable(() => stringAt(unframe(outcome.reply.body), CREATED_VOLUME_ID));
    if (!path || before === undefined) return { ...outcome, facts: { answered: code } };
    const after = stateOf(path, mountsAt(path));
    if (method.startsWith('NodeUn') && typeof after === 'number' && saysBusy(message)) onBusy(path);
    return { ...outcome, facts: { answered: code, before, after } };
  };
  await intercept({ api: 'csi', method, subject, changes: known !== undefined, stream, body, perform });
}

/** A path that has a mount is never looked at, as that could hang. */
function stateOf(path: string, mounts: number): PathState {
  if (mounts > 0) return mounts;
  const found = ifPresent(() => lstatSync(path));
  if (!found) return 'absent';
  const isEmpty = found.isDirectory() ? namesIn(path).length === 0 : found.isFile() && found.size === 0;
  return isEmpty ? 'empty' : 'filled';
}
