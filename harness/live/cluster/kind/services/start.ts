// Gives a cluster that kind has made its Services, DNS, routes between nodes and default StorageClass.
import type { V1NodeList, V1Secret } from '@kubernetes/client-node';
import pRetry from 'p-retry';
import { CLASSES } from '../../../../agent/add-ons/default-class.ts';
import { type Access, STANDARD_CLASS } from '../../../../agent/add-ons/settings.ts';
import { EnvironmentError, messageOf } from '../../../../errors.ts';
import { allFinished } from '../../../host/all-finished.ts';
import { type Api, connect, getJson, Refusal } from '../../api.ts';
import type { ClusterNode, ProgressMonitor } from '../../types.ts';
import { writeTree } from '../host/files.ts';
import { type ClusterRecord, folderOf, kubeconfigOf, nodeNames } from '../host/record.ts';
import { containerNode } from '../node/container.ts';
import type { Plan, ServicesPlan } from '../node/types.ts';
import { configurationOf } from './configuration.ts';
import { type Layout, readLayout } from './layout.ts';
import { SERVICE_UNITS, servicesFolderIn } from './node-files.ts';
import * as objects from './objects.ts';
import { WITHOUT_SERVICES } from './plan.ts';

const PATIENCE_MS = 60_000;
const POLL_MS = 100;
const API_PORT = 6443;
const CONFLICT = 409;
/** For about five seconds, until each of its arguments, an ADDRESS/PORT, has taken a connection. */
const PROBE = `for target; do
  until timeout 0.25 bash -c ': </dev/tcp/$0' "$target" 2>/dev/null; do
    ((SECONDS < 5)) || { echo "nothing answers at \${target/\\//:}" >&2; exit 1; }
    sleep 0.1
  done
done`;

/** Where they are optional, a failure is added to the record's settings, and the cluster does without. */
export async function addServices(record: ClusterRecord, plan: Plan, monitor: ProgressMonitor): Promise<void> {
  const { services, allowEgress } = plan;
  if (!services) return;
  await startServices(record, { ...services, allowEgress }, monitor).catch((error: unknown) => {
    monitor.signal.throwIfAborted();
    const failure = `Services and DNS did not start: ${messageOf(error)}`;
    if (!services.isOptional) throw new EnvironmentError(`${failure}\n${WITHOUT_SERVICES}`);
    monitor.progress(`Warning: ${failure}\nThe cluster goes on without them. --no-services saves this wait.`);
    record.settings = [...record.settings, 'services: they did not start'];
  });
}

/** Resolves once every node reaches the API server and the name server through their Services. */
async function startServices(
  record: ClusterRecord,
  plan: ServicesPlan & { allowEgress: boolean },
  monitor: ProgressMonitor,
): Promise<void> {
  const names = nodeNames(record);
  const nodes = names.map((name) => containerNode(record, name, monitor));
  const patience = { retries: Infinity, maxRetryTime: PATIENCE_MS, minTimeout: POLL_MS, factor: 1 };
  const patiently = <T>(attempt: () => Promise<T>) => pRetry(attempt, { ...patience, signal: monitor.signal });
  const api = await connect(kubeconfigOf(record));
  try {
    const server = `https://${names[0]}:${API_PORT}`;
    const [layout, ...granted] = await allFinished([
      patiently(() => readLayout(api, nodes[0]!, names)),
      ...objects.ACCOUNTS.map((name) => patiently(async () => [name, await accessOf(api, name, server)] as const)),
    ]);
    // A class's provisioner cannot be changed, and kind has made one of this name.
    await api.write('DELETE', `${CLASSES}/${STANDARD_CLASS}`, {});
    await create(api, [objects.STANDARD_CLASS_OBJECT, ...objects.dnsObjects(layout, record.kubernetes)]);
    const access = Object.fromEntries(granted) as Record<objects.Account, Access>;
    await writeTree(servicesFolderIn(folderOf(record)), configurationOf(layout, access, plan));
    const targets = plan.proxyMode === 'none' ? [] : targetsIn(layout);
    await allFinished(
      nodes.map(async (node) => {
        const start = [
          'bash',
          '-c',
          `systemctl start ${SERVICE_UNITS.join(' ')} || exit\n${PROBE}`,
          'bash',
          ...targets,
        ];
        await patiently(() => node.run(start)).catch((error: unknown) => explain(node, error));
      }),
    );
    await patiently(() => checkPodRanges(api));
  } finally {
    api.close();
  }
}

const targetsIn = ({ apiAddress, dnsAddress }: Layout) => [
  `${apiAddress}/443`,
  ...(dnsAddress ? [`${dnsAddress}/53`] : []),
];

async function create(api: Api, creations: objects.Creation[]) {
  for (const [collection, object] of creations) {
    const { code, body } = await api.write('POST', collection, object);
    if (code >= 300 && code !== CONFLICT) throw new Refusal(code, body);
  }
}

/** A token in a Secret does not expire, as one that is asked for would in a kept cluster. */
async function accessOf(api: Api, account: objects.Account, server: string): Promise<Access> {
  const path = `${objects.SYSTEM}/secrets/${objects.secretOf(account)}`;
  const { data } = await getJson<V1Secret>(api, path).catch(async () => {
    await create(api, objects.accountObjects(account));
    return getJson<V1Secret>(api, path);
  });
  if (!data?.token || !data['ca.crt']) throw new EnvironmentError(`the service account ${account} was given no token`);
  return { server, ca: atob(data['ca.crt']), token: atob(data.token) };
}

/** A node's add-ons set it, so this also shows that they run. */
async function checkPodRanges(api: Api) {
  const without = (await getJson<V1NodeList>(api, '/api/v1/nodes')).items.find(({ spec }) => !spec?.podCIDR);
  if (without) throw new EnvironmentError(`the add-ons of ${without.metadata?.name} have not set its podCIDR`);
}

async function explain(node: ClusterNode, error: unknown): Promise<never> {
  const units = SERVICE_UNITS.map((unit) => `--unit=${unit}`);
  const journal = await node.run(['journalctl', '--no-pager', '-o', 'cat', '-n', '8', ...units]).catch(() => '');
  throw new EnvironmentError(`on ${node.name}, ${messageOf(error).split('\n').at(-1)}\n${journal}`.trim());
}
