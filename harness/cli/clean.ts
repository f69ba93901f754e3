import { cleanClusters } from '../live/cluster/kind/clean.ts';
import { discardAbandonedBuilds } from '../live/cluster/kind/host/cache.ts';
import { stopStrays } from '../live/cluster/kind/host/strays.ts';
import { cleanCluster } from './existing.ts';
import type { KubeconfigFlags } from './flags.ts';

/** Removes the clusters that no live run is using, and whatever else a run that was killed has left. */
export async function clean(flags: KubeconfigFlags = {}): Promise<number> {
  if ((flags.kubeconfig ?? flags.context) !== undefined) return cleanCluster(flags);
  const strays = await stopStrays();
  if (strays > 0) console.log(`Stopped ${strays} command${strays === 1 ? '' : 's'} of a run that had died`);
  const outcomes: string[] = [];
  for await (const cluster of cleanClusters({ signal: new AbortController().signal, progress: console.log })) {
    outcomes.push(cluster.outcome);
    if (cluster.outcome === 'removed') console.log(`Removed ${cluster.name}`);
    else if (cluster.outcome === 'failed') console.error(`Could not remove ${cluster.name}: ${cluster.reason}`);
    else console.log(`Left ${cluster.name}: ${cluster.pid ? `process ${cluster.pid}` : 'another run'} is using it`);
  }
  const builds = await discardAbandonedBuilds();
  for (const name of builds) console.log(`Removed the half-built ${name} from the cache`);
  if (strays + outcomes.length + builds.length === 0) console.log('Nothing to remove');
  return outcomes.includes('failed') ? 3 : 0;
}
