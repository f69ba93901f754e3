/** Takes out the middle of a text that is too long. The end is kept, as Go's wrapped errors have their cause there. */
export function shorten(text: string, { longest, tail }: { longest: number; tail: number }): string {
  return text.length > longest ? `${text.slice(0, longest - tail - 1)}…${text.slice(-tail)}` : text;
}
