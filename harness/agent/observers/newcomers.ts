/** Whose a thing is that names no pod: that of the only pod that had a call under way when the thing came. */
export function newcomers() {
  /** The pods that have had a call under way since the last look, and whether they still do. */
  const calls = new Map<string, boolean>();
  /** At the first look nothing is new. */
  let old: Set<string> | undefined;
  return {
    noteCall: (pod: string, isUnderWay: boolean) => void calls.set(pod, isUnderWay),
    hasCall: (pod: string): boolean => calls.has(pod),
    markAsOld: (ids: Iterable<string>) => void (old = new Set(ids)),
    makerOf: (id: string): string | undefined =>
      calls.size === 1 && old?.has(id) === false ? calls.keys().next().value : undefined,
    endLook() {
      for (const [pod, isUnderWay] of calls) if (!isUnderWay) calls.delete(pod);
    },
  };
}
