// A soak outlasts the loss of its API server: no work or fault begins meanwhile, and the history has the gap.
import type { Event } from '../../../history/events.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { duration } from '../../../judging/report/wording.ts';
import { LONGEST_API_OUTAGE } from '../../scenario/script/send.ts';

const LIMIT = `${LONGEST_API_OUTAGE / (60 * SECOND)} minutes`;

/** Takes each event. Calls `giveUp` once the API server has been away for too long. */
export function controlPlaneWatcher(
  note: (line: string) => void,
  giveUp: (reason: Error) => void,
): (event: Event) => void {
  let lostAt: number | undefined;
  return (event) => {
    if (event.kind === 'gap' && event.source === 'api') {
      if (event.open) note(`Lost the API server (${event.reason}). Waiting for it for up to ${LIMIT}.`);
      else
        note(
          `The API server is back after ${duration((event.t - event.since) / SECOND)}. The pods that lived across the gap are undecided.`,
        );
      lostAt = event.open ? event.since : undefined;
    } else if (event.kind === 'tick' && event.t - (lostAt ?? Infinity) >= LONGEST_API_OUTAGE) {
      giveUp(new Error(`the API server has been away for ${LIMIT}`));
    }
  };
}
