import { diagnose } from '../live/cluster/kind/diagnosis.ts';

/** Names each thing that a run needs and, where it is not there, the remedy. */
export async function doctor(): Promise<number> {
  const checks = await diagnose();
  for (const { state, subject, detail, remedy } of checks) {
    console.log(`${state.padEnd(8)} ${subject}: ${detail}`);
    if (remedy) console.log(`${''.padEnd(8)} ${remedy}`);
  }
  const usable = checks.every(({ state }) => state !== 'missing');
  console.log(
    usable ? '\nNothing that a run needs is missing.' : '\nA run cannot start until what is missing is there.',
  );
  return usable ? 0 : 3;
}
