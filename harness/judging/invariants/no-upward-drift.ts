// Over a soak, leftovers, daemons' memory and descriptors, and deletion time do not keep growing.
// Kubernetes writes this promise nowhere, but a node that breaks it must in the end be restarted. trend.ts has the test.
import prettyMs from 'pretty-ms';
import type { Daemon } from '../../history/events.ts';
import type { NodeState } from '../world/state.ts';
import { type Measure, MEASURES, sampler } from './drift-measures.ts';
import type { Invariant } from './invariant.ts';
import { Trend } from './trend.ts';

export const noUpwardDrift: Invariant = {
  promise: "Leftovers, and the daemons' memory and descriptors, do not keep growing.",
  needs: [],
  needsWholeRun: true,
  watch(world, report) {
    const series = new Map<string, { trend: Trend; pid?: number; reported?: boolean }>();
    const judged = new Map<string, { measure: string; daemon?: Daemon; isMature: boolean }>();
    let isSoak = false;

    /** A new process begins a new series. */
    function sample(measure: Measure, node: NodeState, value: number, daemon?: Daemon): void {
      const what = `${MEASURES[measure].title}${daemon ? ` of ${daemon}` : ''}`;
      const pid = daemon && node.daemons.get(daemon)?.pid;
      const key = `${node.name}/${what}`;
      let entry = series.get(key);
      if (!entry || entry.pid !== pid) series.set(key, (entry = { trend: new Trend(MEASURES[measure]), pid }));
      if (entry.reported) return;
      const drift = entry.trend.add(world.now, value);
      if (!judged.get(what)?.isMature) judged.set(what, { measure, daemon, isMature: entry.trend.isMature });
      if (!drift) return;
      entry.reported = true;
      const [from, to] = [drift.from, drift.to].map((level) => `${Number(level.toFixed(1))}${MEASURES[measure].unit}`);
      const message = `${what} on ${node.name} rose steadily from ${from} to ${to} in ${prettyMs(drift.overMs)}`;
      report.violated({ clause: measure, subject: { nodes: [node] }, message });
    }

    function noteUnjudged(): void {
      for (const measure of Object.keys(MEASURES)) {
        const young = [...judged.values()].filter((each) => each.measure === measure && !each.isMature);
        if (young.length === 0) continue;
        const daemons = young.flatMap(({ daemon }) => daemon ?? []).sort();
        const of = daemons.length > 0 ? ` of ${daemons.join(', ')}` : '';
        report.unchecked({}, `${measure}${of}, for want of a long enough series`);
      }
    }

    return {
      judges: {
        node: ({ name }) => [...series].some(([key, { trend }]) => trend.isMature && key.startsWith(`${name}/`)),
      },
      on: {
        any: sampler(world, sample),
        begin({ plan }) {
          if (plan) isSoak = true;
        },
        resume() {
          isSoak = true;
        },
        end({ outcome }) {
          if (outcome === 'completed' && isSoak) noteUnjudged();
        },
      },
    };
  },
};
