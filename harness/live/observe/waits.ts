import type { Recorder } from './recorder.ts';

/** Gives something other than `undefined` or `false` once its condition holds. */
export type Condition<Value> = () => Value | undefined | false;

/** Waits for conditions of the world. They are looked at again after each batch of events, and there is one every second. */
export class Waits {
  readonly #recorder: Recorder;
  readonly #checks = new Set<() => void>();
  #scheduled = false;
  readonly stop: () => void;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
    this.stop = recorder.listen(() => this.#schedule());
  }

  /** Gives `undefined` if the condition has not come to hold within that much of the history's time. */
  until<Value>(condition: Condition<Value>, withinMs: number, signal: AbortSignal): Promise<Value | undefined> {
    const deadline = this.#recorder.clock.now() + withinMs;
    return new Promise((resolve, reject) => {
      const check = () => {
        try {
          signal.throwIfAborted();
          const value = condition();
          const holds = value !== undefined && value !== false;
          if (!holds && this.#recorder.world.now < deadline) return;
          resolve(holds ? value : undefined);
        } catch (error) {
          reject(error);
        }
        this.#checks.delete(check);
        signal.removeEventListener('abort', check);
      };
      this.#checks.add(check);
      signal.addEventListener('abort', check);
      check();
    });
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      for (const check of this.#checks) check();
    });
  }
}
