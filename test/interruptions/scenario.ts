// One scenario, which says on its output where it has got to and goes on when it reads a line.
// STOP_AT chooses the place: `pods`, `fault`, or `report`, where it sends itself SIGNAL.
import { once } from 'node:events';
import { watch } from 'node:fs';
import { scenario } from '../../harness/index.ts';

const { STOP_AT, SIGNAL, OUT } = process.env;

async function stopAt(place: string) {
  if (STOP_AT !== place) return;
  console.log(`reached ${place}`);
  await once(process.stdin, 'data');
}

/** The reports take many turns of the event loop, and this runs in the one after their first file appears. */
function signalDuringReport() {
  const watcher = watch(OUT!, (_, name) => {
    if (!name?.includes('results.json')) return;
    watcher.close();
    process.kill(process.pid, SIGNAL);
  });
}

export default scenario({
  id: 'interrupted/writers',
  title: 'Pods with a file system and a raw disk are deleted',
  workers: 1,
  async run({ workers: [worker], volumes, pods, faults }) {
    if (STOP_AT === 'report') signalDuringReport();
    // For a raw disk the kubelet attaches a loop device of its own.
    const [mounted, raw] = await Promise.all([volumes.fibreChannel(), volumes.csi({ block: true })]);
    const writers = await Promise.all([mounted, raw].map((volume) => pods.start({ on: worker, volume })));
    await stopAt('pods');
    if (STOP_AT === 'fault') {
      await faults.holdMountBusy(worker, mounted);
      await faults.stopKubelet(worker);
      await stopAt('fault');
    }
    for (const pod of writers) await pod.delete();
    for (const pod of writers) await pod.settled();
  },
});
