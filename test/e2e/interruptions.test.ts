// The most telling of the cases in test/interruptions, on two clusters. `make test-interruptions` runs them all.
import { nodeRemoved } from '../interruptions/losses.ts';
import { duringFault, whileNodesAreMade } from '../interruptions/signals.ts';
import { runCases } from '../interruptions/suite.ts';

await runCases('interruptions', {
  'SIGKILL while the engine makes the nodes': whileNodesAreMade('SIGKILL'),
  'SIGKILL during a fault': duringFault('SIGKILL'),
  'a worker is removed': nodeRemoved('worker'),
});
