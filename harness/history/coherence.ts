// Valid events can still tell a story that no harness writes, and from which a judge would draw a false pass.
// This looks only at the harness's own events. What the API and the nodes say may be as odd as Kubernetes makes it.
import type { Event, EventOf } from './events.ts';
import type { Vet } from './reader.ts';

const QUOTED_CHARACTERS = 60;

/** For one reading of one history. */
export function coherence(): Vet {
  const runs = new Map<string, 'running' | 'ended'>();
  let hasCluster = false;
  let closedSegment = 0;

  function aboutRun(event: EventOf<'begin' | 'resume' | 'witness' | 'expectation' | 'end'>): void {
    const state = runs.get(event.run);
    const refusal = (what: string) => new Error(`the run ${quoted(event.run)} ${what}`);
    if (event.kind === 'begin' && state) throw refusal('begins for the second time');
    if (event.kind !== 'begin' && !state) throw refusal(`has not begun, so it can have no ${event.kind} event`);
    if (event.kind === 'begin' || event.kind === 'resume') runs.set(event.run, 'running');
    if (event.kind !== 'end') return;
    // A failure can follow any end, as when a resume finds no cluster.
    if (state === 'ended' && event.outcome !== 'failed') throw refusal('ends for the second time');
    if (event.outcome === 'completed' && !hasCluster) throw refusal('completes with no cluster under observation');
    runs.set(event.run, 'ended');
  }

  return (event: Event, segment: number) => {
    if (segment === closedSegment) throw new Error('an event follows the close of the history');
    switch (event.kind) {
      case 'cluster':
      case 'no-cluster':
        return void (hasCluster = event.kind === 'cluster');
      case 'close':
        return void (closedSegment = segment);
      case 'begin':
      case 'resume':
      case 'witness':
      case 'expectation':
      case 'end':
        return aboutRun(event);
      default:
        return;
    }
  };
}

/** It may hold anything, escape sequences included. */
const quoted = (text: string): string => `"${text.slice(0, QUOTED_CHARACTERS).replace(/[^ -~]/g, '?')}"`;
