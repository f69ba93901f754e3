import { duringFault, duringReport } from './signals.ts';
import { runCases } from './suite.ts';

await runCases('a signal during a run', {
  'SIGINT during a fault, with --keep': duringFault('SIGINT', { keeps: true }),
  'SIGINT during the report, on the cluster that was healed': duringReport('SIGINT'),
  'SIGTERM during the report': duringReport('SIGTERM'),
  'SIGKILL during the report': duringReport('SIGKILL'),
  'SIGKILL during a fault': duringFault('SIGKILL'),
  'SIGTERM during a fault': duringFault('SIGTERM'),
});
