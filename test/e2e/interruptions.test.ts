// The quickest of the cases in test/interruptions. `make test-interruptions` runs them all.
import { whileNodesAreMade } from '../interruptions/signals.ts';
import { runCases } from '../interruptions/suite.ts';

await runCases('interruptions', { 'SIGKILL while the engine makes the nodes': whileNodesAreMade('SIGKILL') });
