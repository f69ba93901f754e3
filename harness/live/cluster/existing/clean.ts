// Finds by their labels what killed watches left in a cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1DaemonSet, V1Namespace } from '@kubernetes/client-node';
import { connect, type Api } from '../api.ts';
import { accessTo, type Context } from './access.ts';
import { linkTo } from './link.ts';
import { labelQuery, type Installation } from './objects.ts';
import { itemsAt } from './requests.ts';
import { agentsOf, uninstall } from './uninstall.ts';

/** A watch reads each agent twice a second. */
const UNREAD_MS = 4000;
const ASKED_AGENTS = 3;
const ANSWER_MS = 10_000;

/** Gives how many watches it found anything of. */
export async function cleanExisting(context: Context, print: (line: string) => void): Promise<number> {
  print(`Looking in the context ${context.name}, at ${context.cluster.server}`);
  const api = await connect(await accessTo(context));
  try {
    const found = await installationsIn(api);
    for (const installation of found) {
      if (await isInUse(api, installation)) print(`Left ${installation.name}: a running watch is using it`);
      else await uninstall(api, installation, print).then(() => print(`Removed ${installation.name}`));
    }
    return found.length;
  } finally {
    api.close();
  }
}

async function installationsIn(api: Api): Promise<Installation[]> {
  const namespaces = await itemsAt<V1Namespace>(api, 'namespaces', `/api/v1/namespaces?${labelQuery()}`);
  const daemonSets = await itemsAt<V1DaemonSet>(api, 'DaemonSets', `/apis/apps/v1/daemonsets?${labelQuery()}`);
  const all = [...namespaces, ...daemonSets].map(({ metadata }) => ({
    name: metadata!.name!,
    namespace: metadata!.namespace ?? metadata!.name!,
  }));
  return [...new Map(all.map((each) => [each.name, each])).values()];
}

/** The watch may be on another host, so only its agents know. One that does not answer is being read by nobody. */
async function isInUse(api: Api, installation: Installation): Promise<boolean> {
  const running = (await agentsOf(api, installation)).filter(({ status }) => status?.phase === 'Running');
  const isRead = running.slice(0, ASKED_AGENTS).map(async ({ metadata }) => {
    const link = linkTo(api, installation.namespace, metadata!.name!);
    const unreadMs = async () => Number((await link.post('unreadMs', {}, AbortSignal.timeout(ANSWER_MS))).result);
    try {
      return (await unreadMs()) < UNREAD_MS && (await sleep(UNREAD_MS).then(unreadMs)) < UNREAD_MS;
    } catch {
      return false;
    } finally {
      link.close();
    }
  });
  return (await Promise.all(isRead)).includes(true);
}
