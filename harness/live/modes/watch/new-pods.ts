import type { Event, EventOf } from '../../../history/events.ts';
import type { ContainerRecord } from '../../../history/records.ts';

/** A container that never had a process is `terminated` too, as StartError or ContainerStatusUnknown. */
const ENDS_OF_A_PROCESS = ['Completed', 'Error', 'OOMKilled'];
/** Such as `Error: ErrImagePull`, which follows the Event that gives the cause. */
const BARE_ERROR = /^Error: \w+$/;

/** The pods that a watched command made. Unless one of them ran, nothing was torn down and nothing is proved. */
export class NewPods {
  readonly #earlier: Set<string>;
  #made = false;
  #started = false;
  #warning: EventOf<'warning'> | undefined;

  constructor(earlier: Iterable<string>) {
    this.#earlier = new Set(earlier);
  }

  take(event: Event): void {
    // A static pod of the cluster's own keeps its identity when its mirror is made again.
    if (event.kind === 'pod' && !this.#earlier.has(event.pod.mirrorOf ?? event.pod.uid)) {
      this.#made = true;
      this.#started ||= event.pod.containers.some(hasRun);
    }
    if (event.kind !== 'warning' || !event.object.startsWith('pod/') || this.#earlier.has(event.uid ?? '')) return;
    if (!this.#warning || !BARE_ERROR.test(event.message)) this.#warning = event;
  }

  witnesses(): { what: string; seen: boolean }[] {
    const made = { what: 'a pod that the command made', seen: this.#made };
    if (!this.#made) return [made];
    const warning = this.#warning && `; ${this.#warning.object}: ${this.#warning.reason}: ${this.#warning.message}`;
    const why = this.#started ? '' : ` (pods were made, and none ever started${warning ?? ''})`;
    return [made, { what: `one of the command's pods running${why}`, seen: this.#started }];
  }
}

const hasRun = ({ state, reason = '' }: ContainerRecord): boolean =>
  state === 'running' || (state === 'terminated' && ENDS_OF_A_PROCESS.includes(reason));
