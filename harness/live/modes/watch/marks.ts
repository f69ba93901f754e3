import { UsageError } from '../../../errors.ts';
import type { Event } from '../../../history/events.ts';
import type { Recording } from '../../observe/recording.ts';
import type { Begin } from '../../session/with-cluster.ts';

const LONGEST_NAME = 200;
const WORK: Event['kind'][] = ['pod', 'namespace', 'volume', 'attachment', 'fault'];

/** Splits a watch into the results that its command names. */
export class Marks {
  readonly #whole: Begin;
  readonly #recording: Pick<Recording, 'emit' | 'caughtUp'>;
  readonly #attempts = new Map<string, number>();
  #count = 0;
  #current: string | undefined;
  #sawWork = false;

  constructor(whole: Begin, recording: Pick<Recording, 'emit' | 'caughtUp'>) {
    this.#whole = whole;
    this.#recording = recording;
  }

  /** The run under way. */
  get run(): string {
    return this.#current ?? this.#whole.run;
  }

  take({ kind }: Event): void {
    this.#sawWork ||= WORK.includes(kind);
  }

  async begin(name: string): Promise<void> {
    if (name.trim() === '' || name.length > LONGEST_NAME || /\p{Cc}/u.test(name))
      throw new UsageError(`The name of a mark must be one line of 1 to ${LONGEST_NAME} characters`);
    await this.#recording.caughtUp();
    this.end();
    const attempt = (this.#attempts.get(name) ?? 0) + 1;
    this.#attempts.set(name, attempt);
    const partOf = this.#whole.run;
    this.#current = `${partOf}-mark-${++this.#count}`;
    this.#sawWork = false;
    this.#recording.emit({ ...this.#whole, run: this.#current, scenario: `watch/${name}`, attempt, partOf });
  }

  /** A mark in which nothing happened has proved nothing, so it is no pass. */
  end(failure?: string): void {
    const run = this.#current;
    if (run === undefined) return;
    this.#current = undefined;
    if (failure) this.#recording.emit({ kind: 'end', run, outcome: 'failed', reason: failure });
    else if (this.#sawWork) this.#recording.emit({ kind: 'end', run, outcome: 'completed' });
    else this.#recording.emit({ kind: 'end', run, outcome: 'skipped', reason: 'no pod, volume or namespace changed' });
  }
}
