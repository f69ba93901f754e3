// Finds by their labels what killed watches left in a cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject } from '@kubernetes/client-node';
import { connect, type Api } from '../api.ts';
import { accessTo, type Context } from './access.ts';
import { HEARTBEAT_MS } from './heartbeat.ts';
import { AGENTS_NAMESPACE, labelQuery, PRIORITY_CLASSES, type Installation } from './objects.ts';
import { itemsAt } from './requests.ts';
import { uninstall } from './uninstall.ts';

const LISTEN_MS = 4 * HEARTBEAT_MS;

/** Gives how many watches it found anything of. */
export async function cleanExisting(
  context: Context,
  print: (line: string) => void,
  listenMs = LISTEN_MS,
): Promise<number> {
  print(`Looking in the context ${context.name}, at ${context.cluster.server}`);
  const api = await connect(await accessTo(context));
  try {
    const found = await installationsIn(api);
    if (found.length === 0) return 0;
    print(`Waiting ${listenMs / 1000} s for a sign of a running watch`);
    const before = await heartbeatsIn(api);
    const after = await sleep(listenMs).then(() => heartbeatsIn(api));
    for (const installation of found) {
      const { name } = installation;
      if (after.has(name) && after.get(name) !== before.get(name)) print(`Left ${name}: a running watch is using it`);
      else await uninstall(api, installation, print).then(() => print(`Removed ${name}`));
    }
    return found.length;
  } finally {
    api.close();
  }
}

const oursAt = async (api: Api, what: string, path: string) =>
  (await itemsAt<KubernetesObject>(api, what, `${path}?${labelQuery()}`)).map(({ metadata }) => metadata!);

const classesIn = (api: Api) => oursAt(api, 'PriorityClasses', PRIORITY_CLASSES);

const heartbeatsIn = async (api: Api) =>
  new Map((await classesIn(api)).map(({ name, resourceVersion }) => [name, resourceVersion]));

async function installationsIn(api: Api): Promise<Installation[]> {
  const all = [
    ...(await classesIn(api)),
    ...(await oursAt(api, 'namespaces', '/api/v1/namespaces')),
    ...(await oursAt(api, 'DaemonSets', '/apis/apps/v1/daemonsets')),
  ].map(({ name = '', namespace, annotations }) => ({
    name,
    namespace: namespace ?? annotations?.[AGENTS_NAMESPACE] ?? name,
  }));
  return [...new Map(all.map((each) => [each.name, each])).values()];
}
