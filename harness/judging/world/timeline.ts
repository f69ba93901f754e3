const KEPT_NOTES = 40;

export interface Note {
  t: number;
  /** A node's name, or `api`. */
  where: string;
  text: string;
  times: number;
  /** As `namespace/name`: the only pod to which this note of a node's matters. */
  onlyFor?: string;
}

/** The last things that happened to one object, in the words that a finding's timeline uses. */
export class Timeline {
  readonly notes: Note[] = [];

  add(t: number, where: string, text: string, onlyFor?: string): void {
    const last = this.notes.at(-1);
    if (last?.text === text && last.where === where && last.onlyFor === onlyFor) {
      last.times += 1;
      return;
    }
    if (this.notes.push({ t, where, text, times: 1, onlyFor }) > KEPT_NOTES) this.notes.shift();
  }
}
