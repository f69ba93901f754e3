import { SECOND } from '../../judging/kubernetes/timers.ts';
import { secrets } from '../cluster/secrets.ts';
import type { Namespace } from './namespace.ts';
import { NeverSeen, PATIENCE } from './script/running-script.ts';
import { warnOfUnknownFields } from './script/unknown-fields.ts';
import type { Pod } from './workloads/pod.ts';

const DEFAULT_SECONDS = 30;
const MOST_PODS = 5;

export interface ExpectOptions {
  /** How long a function is asked again for: 30 by default. Time on a starved host does not count. */
  seconds?: number;
  /** The pods that a failure names. By default, the newest of the scenario's namespace. */
  about?: Pod[];
}

/** Gives whether it held. If it did not, the result is `violated`, and the script goes on. */
export type Expect = (
  what: string,
  condition: boolean | (() => boolean | Promise<boolean>),
  options?: ExpectOptions,
) => Promise<boolean>;

export const expectFor =
  ({ script, everyPod }: Namespace): Expect =>
  async (what, condition, options = {}) => {
    warnOfUnknownFields('expect', options, { seconds: true, about: true });
    const { seconds = DEFAULT_SECONDS, about } = options;
    if (typeof what !== 'string' || what.trim() === '')
      throw new Error('expect needs a sentence, and then a condition');
    if (!(seconds >= 0)) throw new Error(`The seconds of the expectation "${what}" must be a number, 0 or more`);
    const { world, signal, observed } = script;
    const began = world.now;
    const ask = async () => Boolean(await (typeof condition === 'function' ? condition() : condition));
    const isDue = (at: number) => at - began - world.starvation.since(began, at) >= seconds * SECOND;

    let askedAt = began;
    let held = await ask();
    while (!held && typeof condition === 'function' && !isDue(askedAt)) {
      if (askedAt - began > seconds * SECOND + PATIENCE) throw new NeverSeen(`${what}, on a starved host`);
      const next = askedAt + SECOND;
      await script.until(what, () => world.now >= next, PATIENCE, signal);
      askedAt = world.now;
      held = await ask();
    }
    // What is false because the script was stopped is not Kubernetes' doing.
    signal.throwIfAborted();
    const pods = (about?.map(({ state }) => state) ?? [...everyPod]).slice(-MOST_PODS).map(({ uid }) => uid);
    const told = secrets.text(what);
    observed.recording.emit({ kind: 'expectation', run: script.run, what: told, held, pods });
    script.witnessed = true;
    if (held) script.noteWitness(told, true);
    else await observed.recording.caughtUp();
    return held;
  };
