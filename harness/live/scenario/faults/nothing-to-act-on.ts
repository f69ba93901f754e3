/** A fault finds no sandbox or mount to act on. That fails a scenario, whose script should have made sure of one. */
export class NothingToActOn extends Error {
  /** It was seen to go. Otherwise it has yet to come, or an observer has missed it. */
  readonly hasGone: boolean;

  constructor(message: string, { hasGone }: { hasGone: boolean }) {
    super(message);
    this.hasGone = hasGone;
  }
}
