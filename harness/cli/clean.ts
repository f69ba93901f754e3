import { cleanClusters } from '../cluster/clean.ts';

/** Removes the clusters that no live run is using. */
export async function clean(): Promise<number> {
  const outcomes: string[] = [];
  for await (const cluster of cleanClusters({ signal: new AbortController().signal, progress: console.log })) {
    outcomes.push(cluster.outcome);
    if (cluster.outcome === 'removed') console.log(`Removed ${cluster.name}`);
    else if (cluster.outcome === 'failed') console.error(`Could not remove ${cluster.name}: ${cluster.reason}`);
    else console.log(`Left ${cluster.name}: ${cluster.pid ? `process ${cluster.pid}` : 'another run'} is using it`);
  }
  if (outcomes.length === 0) console.log('Nothing to remove');
  return outcomes.includes('failed') ? 3 : 0;
}
