// The real mmdebstrap, stopped when it has mounted /proc into its tree. The engine is made to deny that it has the
// node image, and to refuse another, so the one that other runs use stays as it is.
import { delimiter, join } from 'node:path';
import { quote } from 'shlex';
import { buildsFromPackages } from '../../harness/live/cluster/kind/host/facts.ts';
import { onPath } from '../../harness/live/host/path.ts';
import { writeTree } from '../../harness/live/cluster/kind/host/files.ts';
import { BASE_IMAGE } from '../../harness/live/cluster/kind/image/base.ts';
import { engineName, read } from './leftovers.ts';
import { type Signal, SIGNALS } from './outcome.ts';
import { interrupt, untilProcess } from './signals.ts';
import { type Case, runCases } from './suite.ts';

const duringBuild =
  (signal: Signal): Case =>
  async (home, { folder }) => {
    const [engine, bin] = [await engineName(), await folder()];
    const script = `#!/bin/sh\ncase "$*" in *${BASE_IMAGE}*) exit 1 ;; esac\nexec ${quote(onPath(engine)!)} "$@"\n`;
    await writeTree(bin, { [engine]: script });
    const run = home.run([], { PATH: [bin, process.env.PATH].join(delimiter) });
    await run.prints(/Building the node image/);
    const mounted = new RegExp(`${join(home.path, 'cache')}/\\S+/proc `);
    const isBuilding = (pid: string) => read(`/proc/${pid}/comm`).startsWith('mmdebstrap');
    await untilProcess(run, (pid) => isBuilding(pid) && mounted.test(read(`/proc/${pid}/mountinfo`)));
    await interrupt(home, run, signal);
  };

await runCases(
  'a signal during the image build',
  Object.fromEntries(SIGNALS.map((signal) => [signal, duringBuild(signal)])),
  buildsFromPackages() ? undefined : 'this host does not build its nodes',
);
