// A signal to the harness, at each stage of a run.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import pRetry from 'p-retry';
import type { Home, Run } from './home.ts';
import { entries, read } from './leftovers.ts';
import { assertEndedBy, assertNothingLeft, assertVerdict, eventsOf, type Signal } from './outcome.ts';
import type { Case } from './suite.ts';

/** Only SIGKILL may leave anything for `clean`. */
export async function interrupt(home: Home, run: Run, signal: Signal, { keeps = false } = {}): Promise<void> {
  run.kill(signal);
  await assertEndedBy(run, signal);
  if (signal === 'SIGKILL') await home.clean();
  if (!keeps) await assertNothingLeft(home);
  const why = signal === 'SIGKILL' ? /cut short|ends before/ : new RegExp(`interrupted by ${signal}`);
  await assertVerdict(home, run, 'inconclusive', { why });
}

/** Until some process's command line matches, or whatever else `look` gives of it. */
export async function untilProcess(run: Run, matches: (pid: string) => boolean): Promise<void> {
  const look = () => assert.ok(run.hasEnded() || entries('/proc').some((pid) => /^\d/.test(pid) && matches(pid)));
  await pRetry(look, { retries: Infinity, factor: 1, minTimeout: 100 });
  if (run.hasEnded()) assert.fail((await run.ended).all);
}

export const whileNodesAreMade =
  (signal: Signal): Case =>
  async (home) => {
    const run = home.run();
    await run.prints(/Starting kt-/);
    await untilProcess(run, (pid) => read(`/proc/${pid}/cmdline`).includes(`\0--name\0${run.cluster()}-`));
    await interrupt(home, run, signal);
  };

export const whileKubeadmRuns =
  (signal: Signal): Case =>
  async (home) => {
    const run = home.run();
    await run.prints(/Starting control-plane/);
    await interrupt(home, run, signal);
  };

export const duringFault =
  (signal: Signal, { keeps = false } = {}): Case =>
  async (home) => {
    const run = home.run(keeps ? ['--keep'] : [], { STOP_AT: 'fault' });
    await run.reaches('fault');
    // Or finding nothing afterwards would prove nothing.
    const kinds = new Set((await home.leftovers()).map((each) => each.split(':')[0]));
    for (const kind of ['process', 'loop device', 'container', 'volume', 'network', 'state'])
      assert.ok(kinds.has(kind), `no ${kind} of the live cluster was found`);
    await interrupt(home, run, signal, { keeps });

    const faults = (await eventsOf(run)).filter((event) => event.kind === 'fault');
    const reached = (stage: string) => faults.filter((fault) => fault.stage === stage).map(({ name }) => name);
    assert.deepEqual(reached('begun'), ['hold-mount', 'stop']);
    assert.deepEqual(reached('healed'), signal === 'SIGKILL' ? [] : ['stop', 'hold-mount']);
  };

/** By then all has been seen, so the verdict stands. */
export const duringReport =
  (signal: Signal): Case =>
  async (home) => {
    const run = home.run(['--keep'], { STOP_AT: 'report', SIGNAL: signal });
    await assertEndedBy(run, signal);
    assert.equal(existsSync(join(run.out, 'report.html')), signal !== 'SIGKILL');
    await assertVerdict(home, run, 'passed');
  };
