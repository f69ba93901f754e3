import type { Result } from '../../judge/results.ts';

/** A link to a result, such as `volumes/busy-mount@v1.34.3` or, for a second attempt, `volumes/busy-mount@v1.34.3:2`. */
export type Anchors = Map<Result, string>;

/** They do not depend on verdicts or on the other results, so a link outlives a new report of the same work. */
export function anchorsOf(results: Result[]): Anchors {
  const uses = new Map<string, number>();
  return new Map(
    results.map((result) => {
      const { scenario, kubernetes, attempt } = result;
      const id = `${spelled(scenario)}@${spelled(kubernetes)}${attempt > 1 ? `:${attempt}` : ''}`;
      // Two clusters of one release each have a result named `cluster`.
      const use = (uses.get(id) ?? 0) + 1;
      uses.set(id, use);
      return [result, use > 1 ? `${id},${use}` : id];
    }),
  );
}

/** In characters that a URL takes as they are. */
const spelled = (text: string) => text.replace(/[^\w./+-]/g, (found) => `~${found.charCodeAt(0).toString(16)}~`);
