// Plays the CSI external-attacher and the driver's controller. A loop device is reachable from every node, so to attach
// one is only to say so; the calls are recorded, and can be caught by rules, like the node's.
import { setTimeout as sleep } from 'node:timers/promises';
import { checkRule, LONGEST_TIMER_MS } from '../../../agent/calls/rules.ts';
import { CSI_DRIVER } from '../../../agent/paths.ts';
import type { CallRule } from '../../../agent/protocol.ts';
import type { Event, EventOf } from '../../../history/events.ts';
import type { AttachmentRecord } from '../../../history/records.ts';
import type { Recorder } from '../../observe/recorder.ts';
import type { Recording } from '../../observe/recording.ts';
import { CONFLICT, NOT_FOUND, send } from './send.ts';
import type { Api } from '../../cluster/api.ts';

const FINALIZER = `${CSI_DRIVER}/attached`;
/** As the external-attacher's first retry. */
const RETRY_MS = 1000;
const UNPROCESSABLE = 422;

export const isControllerCall = (method: string): boolean => method.startsWith('Controller');

interface Armed {
  rule: CallRule;
  node: string;
  left: number;
  disarmed: AbortController;
}

export class Attacher {
  readonly #parts: { api: Api; recorder: Recorder; recording: Recording; signal: AbortSignal };
  readonly #rules = new Map<string, Armed>();
  /** The work on each VolumeAttachment, which is done in order. */
  readonly #queues = new Map<string, { detaching: boolean; done: Promise<void> }>();
  #calls = 0;

  constructor(parts: { api: Api; recorder: Recorder; recording: Recording; signal: AbortSignal }) {
    this.#parts = parts;
  }

  /** Runs until the signal. It rejects if a write fails for good, as no volume of ours could move after that. */
  async serve(): Promise<void> {
    const { api, recorder, signal } = this.#parts;
    const body = { metadata: { name: CSI_DRIVER }, spec: { attachRequired: true, podInfoOnMount: true } };
    // Before 1.18 this version of the kind does not exist, and a driver without one is attached all the same.
    await send('register the CSI driver', () => api.storage.createCSIDriver({ body }), {
      signal,
      expected: [CONFLICT, NOT_FOUND],
    });
    await new Promise<void>((resolve, reject) => {
      const stop = recorder.listen((event: Event) => {
        if (event.kind !== 'attachment') return;
        if (event.gone) this.#queues.delete(event.attachment.uid);
        else this.#consider(event.attachment).catch(reject);
      });
      for (const attachment of recorder.world.attachments.values()) this.#consider(attachment).catch(reject);
      signal.addEventListener('abort', () => resolve(stop()));
    });
  }

  arm(node: string, rule: CallRule): void {
    checkRule(rule);
    this.#rules.set(rule.id, { rule, node, left: rule.times ?? Infinity, disarmed: new AbortController() });
  }

  disarm(id: string): void {
    this.#rules.get(id)?.disarmed.abort();
    this.#rules.delete(id);
  }

  async #consider(attachment: AttachmentRecord): Promise<void> {
    const { uid, attacher, attached, terminating } = attachment;
    const queue = this.#queues.get(uid);
    if (attacher !== CSI_DRIVER || queue?.detaching === terminating || (attached && !terminating)) return;
    const work = () => (terminating ? this.#detach(attachment) : this.#attach(attachment));
    const done = queue ? queue.done.then(work) : work();
    this.#queues.set(uid, { detaching: terminating, done });
    await done;
  }

  async #attach(attachment: AttachmentRecord): Promise<void> {
    const { api } = this.#parts;
    const { name } = attachment;
    if (typeof (await this.#setFinalizers(attachment, [FINALIZER])) === 'number') return;
    if (!(await this.#call('ControllerPublishVolume', attachment))) return;
    const patch = () =>
      api.storage.patchVolumeAttachmentStatus(
        { name, body: { status: { attached: true, attachError: null } } },
        api.mergePatch,
      );
    await this.#send(`attach ${attachment.volume}`, patch, [NOT_FOUND]);
  }

  async #detach(attachment: AttachmentRecord): Promise<void> {
    await this.#call('ControllerUnpublishVolume', attachment);
    await this.#setFinalizers(attachment, null);
  }

  /** A VolumeAttachment's name comes back when its volume does, so the uid keeps this from touching a successor. */
  #setFinalizers({ name, uid, volume }: AttachmentRecord, finalizers: string[] | null) {
    const { api } = this.#parts;
    const patch = () =>
      api.storage.patchVolumeAttachment({ name, body: { metadata: { uid, finalizers } } }, api.mergePatch);
    return this.#send(`set the finalizer for ${volume}`, patch, [NOT_FOUND, CONFLICT, UNPROCESSABLE]);
  }

  /** The attach-detach controller learns of a failure from this, and would otherwise wait for its own timeout. */
  #reportError({ name, uid, volume }: AttachmentRecord, method: string, code: string) {
    const { api } = this.#parts;
    const field = method === 'ControllerPublishVolume' ? 'attachError' : 'detachError';
    const body = { metadata: { uid }, status: { [field]: { message: `rpc error: code = ${code}` } } };
    const patch = () => api.storage.patchVolumeAttachmentStatus({ name, body }, api.mergePatch);
    return this.#send(`report the error for ${volume}`, patch, [NOT_FOUND, CONFLICT, UNPROCESSABLE]);
  }

  #send(what: string, request: () => Promise<unknown>, expected: number[]) {
    const { recorder, signal } = this.#parts;
    return send(what, request, { signal, expected, world: recorder.world });
  }

  /** Repeats the call until it succeeds. An attach is given up, with `false`, once the detach has been asked for. */
  async #call(method: string, attachment: AttachmentRecord): Promise<boolean> {
    const { recording, recorder, signal } = this.#parts;
    const { uid, node, volume } = attachment;
    for (;;) {
      const call = {
        kind: 'call',
        api: 'csi',
        id: `attach-${recorder.clock.now()}-${++this.#calls}`,
        method,
        node,
        volume,
      } as const;
      recording.emit({ ...call, stage: 'begin' });
      const rule = await this.#applyRules(call);
      const code = rule?.action.do === 'answer' ? rule.action.code : 'OK';
      const effect = rule?.action.do !== 'answer' || rule.when === 'after';
      recording.emit({ ...call, stage: 'end', code, effect, rule: rule?.id });
      if (code === 'OK') return true;
      await this.#reportError(attachment, method, code);
      await sleep(RETRY_MS, undefined, { signal });
      if (method === 'ControllerPublishVolume' && this.#queues.get(uid)?.detaching !== false) return false;
    }
  }

  /** As on a node, rules apply in the order in which they were armed, until one answers. Gives the last that did. */
  async #applyRules(call: Omit<EventOf<'call'>, 't' | 'stage'>): Promise<CallRule | undefined> {
    const { recording, signal } = this.#parts;
    let last: CallRule | undefined;
    for (const armed of this.#rules.values()) {
      const { rule, node, disarmed } = armed;
      const concerns = node === call.node && (rule.volume ?? call.volume) === call.volume;
      if (armed.left === 0 || !concerns || !rule.methods.includes(call.method)) continue;
      armed.left -= 1;
      last = rule;
      recording.emit({ ...call, stage: 'caught', rule: rule.id });
      if (rule.action.do === 'answer') break;
      const pause = rule.action.do === 'delay' ? rule.action.ms : LONGEST_TIMER_MS;
      await sleep(pause, undefined, { signal: AbortSignal.any([signal, disarmed.signal]) }).catch(() => {});
    }
    return last;
  }
}
