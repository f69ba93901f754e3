import type { RunningScript } from '../running-script.ts';
import { callFaults } from './calls.ts';
import { daemonFaults } from './daemons.ts';
import { mountFaults } from './mounts.ts';
import { nodeFaults } from './nodes.ts';

/** Every fault that a script can inject. Each returns once it has seen its effect. */
export const faultsFor = (script: RunningScript) => ({
  ...daemonFaults(script),
  ...nodeFaults(script),
  ...mountFaults(script),
  ...callFaults(script),
});

export type Faults = ReturnType<typeof faultsFor>;
