// A driver that is not idempotent refuses a repeated call for ever, and its pod and namespace would never go. Once that
// is reported, the next such call gets the answer that the specification asks for. So it never hides a violation.
import type { Volume } from '../storage/volume.ts';
import type { RunningScript } from '../script/running-script.ts';
import { catchCalls } from './calls.ts';
import { inject } from './inject.ts';

/** As a part of cleaning up, which may come after the script has ended. */
const answering = { ...catchCalls, recordedAs: 'restore' };

/** Returns what ends it. */
export function answerForDriver(script: RunningScript, volumes: () => Volume[]): () => void {
  if (!script.observed.driver) return () => {};
  return script.observed.recorder.onBreach(({ violation, clause, subject }) => {
    if (violation.invariant !== 'driver-follows-spec' || clause !== 'not-idempotent') return;
    const volume = volumes().find(({ state }) => state === subject.volumes?.[0]);
    const node = script.workers.find(({ name }) => name === subject.nodes?.[0]?.name);
    const calls = volume?.state.placements.get(node?.name ?? '')?.calls.values() ?? [];
    const refused = [...calls].find(({ t, answered }) => t === script.world.now && answered !== 'OK');
    // An empty answer to an attach would lack what the node needs to know.
    if (!node || !refused || refused.method === 'ControllerPublishVolume') return;
    const action = { do: 'answer', code: 'OK' } as const;
    const options = { methods: [refused.method], volume, pod: subject.pods?.[0]?.record, action, times: 1 };
    // If it does not land, the driver refuses again.
    inject(script, answering, node, { ...options, mayCatchNothing: true }).catch(() => {});
  });
}
