// A promise that a scenario states itself. The script decides whether it held, and the history keeps its answer.
import type { Invariant } from './invariant.ts';

export const expectation: Invariant = {
  promise: 'What the scenario expects comes to hold.',
  needs: ['pod'],
  watch: (world, report) => ({
    judges: {},
    on: {
      expectation(event) {
        if (event.held) return;
        const pods = event.pods.flatMap((uid) => world.pods.get(uid) ?? []);
        const message = `this did not hold: ${event.what}`;
        report.violated({ clause: event.what, subject: { run: event.run, pods }, message, isOfThePresent: true });
      },
    },
  }),
};
