// The program that runs in every node, bundled into one CommonJS file.
import { hostname } from 'node:os';
import { join } from 'node:path';
import { runAddOns } from './add-ons/run.ts';
import { runCniPlugin } from './calls/cni/plugin.ts';
import { startCalls } from './calls/start.ts';
import { serveControl } from './control.ts';
import { restoreDisks } from './disks.ts';
import { runInPod } from './in-pod.ts';
import { startObservers } from './observers/start.ts';
import { CONTROL_SOCKET, EXCHANGE, SPOOL_FOLDER } from './paths.ts';
import { runProgram } from './run.ts';
import { Spool } from './spool.ts';
import { stateUntilReboot } from './state.ts';

// An observer that throws ends the agent. Its restart is recorded as a gap, where carrying on would hide blindness.
main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});

async function main() {
  if (process.argv[2] === 'cni') return runCniPlugin();
  if (process.argv[2] === 'add-ons') return runAddOns();
  if (process.argv[2] === 'pod') return runInPod(process.argv[3]!);

  const started = stateUntilReboot<true>('started');
  const spool = new Spool(join(EXCHANGE, SPOOL_FOLDER), started.load() ? 'restart' : 'boot');
  started.save(true);

  const disks = await restoreDisks();
  const observers = startObservers(spool);
  const learn = (value: string) => spool.secrets.learn(value);
  const { reportPlugins, releasePlugins, ...calls } = await startCalls({
    ...observers,
    node: hostname(),
    conceal: learn,
  });
  const conceal = ({ values }: { values: string[] }) => values.forEach(learn);
  const census = () => {
    reportPlugins();
    return observers.census();
  };
  // Other drivers get their sockets' names back. After any other end there is a new agent, which takes them again.
  process.once('SIGTERM', () => {
    void releasePlugins();
    process.kill(process.pid, 'SIGTERM');
  });
  await serveControl(join(EXCHANGE, CONTROL_SOCKET), { ...calls, ...disks, census, conceal, run: runProgram });
}
