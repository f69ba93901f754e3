// Installs the driver of --driver, waits until it provisions, and learns what it can do.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { V1StorageClass } from '@kubernetes/client-node';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { pluginsOf } from '../../../judging/world/drivers.ts';
import { plainLine } from '../../../judging/report/plain-text.ts';
import type { DriverDefinition } from '../../cluster/driver-definition.ts';
import { secrets } from '../../cluster/secrets.ts';
import { killDriverController } from '../../scenario/faults/driver.ts';
import { inject } from '../../scenario/faults/inject.ts';
import { standFor } from '../../scenario/faults/stand-for.ts';
import { isOfDaemonSet, ownerOf, type Driver } from '../../scenario/script/driver.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { RunningScript } from '../../scenario/script/running-script.ts';
import { CONFLICT, NOT_FOUND } from '../../scenario/script/send.ts';
import { claimFrom, copyOfClass, letDriverDelete } from '../../scenario/storage/claim.ts';
import type { Session } from '../session.ts';
import { abilitiesOf } from './abilities.ts';
import { diagnose } from './diagnosis.ts';
import { install, preferringLastWorker } from './install.ts';
import { untilUp } from './readiness.ts';

const CLASS = 'kube-teardown-driver';
/** On that class, once the driver is up. */
const DESCRIPTION = 'kube-teardown.test/driver';
const DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';
const TRIAL = { namespace: 'default', name: 'kube-teardown-trial' };

/** A cluster that has the driver from an earlier process is left as it is. Throws if the driver does not come up. */
export async function setUpDriver(
  observed: ObservedCluster,
  read: () => DriverDefinition,
  { out, progress, signal }: Pick<Session, 'out' | 'progress' | 'signal'>,
): Promise<Driver> {
  const { cluster, recorder } = observed;
  const script = new RunningScript(observed, {
    run: '',
    workers: cluster.workers,
    disturbs: [cluster.controlPlane],
    signal,
    catchAll: true,
  });
  try {
    const described = (await readClass(script, CLASS))?.metadata?.annotations?.[DESCRIPTION];
    if (described) return JSON.parse(described) as Driver;
    const definition = read();
    progress.note(`Installing the driver ${plainLine(definition.name)}`);
    await prepareNodes(script);
    const earlier = new Set(cluster.reused ? [] : recorder.world.pods.keys());
    const installed = () =>
      [...recorder.world.pods.values()].filter(
        ({ uid, record, goneAt }) => !earlier.has(uid) && record && !record.mirrorOf && goneAt === undefined,
      );
    let output = '';
    try {
      const name = await preferringLastWorker(script, async () => {
        await install(script, definition, (text) => (output = text));
        const { provisioner } = await createClass(script, definition);
        await untilUp(script, provisioner, installed, definition.install.timeoutMs);
        return provisioner;
      });
      // A sidecar that connected before its socket was taken over has to connect again.
      if (pluginsOf(recorder.world, name, 'controller').some(({ serving, recorded }) => serving && !recorded))
        await inject(script, killDriverController);
      const servers = installed()
        .filter((pod) => !isOfDaemonSet(pod))
        .map(ownerOf);
      const driver = { ...(await tryOut(script, name, definition)), servers };
      await announce(script, driver);
      progress.note(`The driver is up on ${driver.workers.length} of ${cluster.workers.length} workers`);
      for (const reason of new Set(Object.values(driver.lacks))) progress.note(`  It ${reason}`);
      return driver;
    } catch (error) {
      script.signal.throwIfAborted();
      const { whole, brief } = await diagnose(observed, installed(), output);
      const file = join('logs', `driver-${cluster.kubernetes}.log`);
      await mkdir(join(out, 'logs'), { recursive: true });
      await writeFile(join(out, file), whole);
      for (const line of brief.split('\n')) progress.note(plainLine(line));
      const cause = secrets.text(messageOf(error));
      throw new EnvironmentError(`the driver did not come up: ${cause}. See ${file}`);
    }
  } finally {
    script.close();
  }
}

async function prepareNodes(script: RunningScript): Promise<void> {
  const { cluster, recording } = script.observed;
  await Promise.all(
    [cluster.controlPlane, ...cluster.workers].map(({ name }) => recording.agent(name).proxyDrivers({})),
  );
  // A node has files only for the loop devices that the host had when it started. This gives it spare ones.
  const disk = await cluster.disks.take();
  await Promise.all(cluster.workers.map(({ name }) => recording.agent(name).presentDisk({ ...disk, block: true })));
  cluster.disks.giveBack(disk);
  // Until then a DaemonSet would pass the node by.
  const isStarting = (name: string) => script.world.node(name).record?.taints.includes('node.kubernetes.io/not-ready');
  await script.until('the workers are untainted', () =>
    cluster.workers.every(({ name }) => isStarting(name) === false),
  );
}

async function readClass(script: RunningScript, name: string): Promise<V1StorageClass | undefined> {
  const read = () => script.observed.api.storage.readStorageClass({ name });
  const found = await script.send(`read the StorageClass ${name}`, read, [NOT_FOUND]);
  return typeof found === 'number' ? undefined : found;
}

/** An operator makes it some time after the installation has ended. */
async function untilClass(script: RunningScript, name: string, withinMs: number): Promise<V1StorageClass> {
  const givenUpAt = script.world.now + withinMs;
  do {
    const found = await readClass(script, name);
    if (found) return found;
    await standFor(script, `the look-up of ${name}`, SECOND);
  } while (script.world.now < givenUpAt);
  throw new EnvironmentError(`its installation made no StorageClass ${name}`);
}

async function createClass(
  script: RunningScript,
  { storageClass: given, install }: DriverDefinition,
): Promise<V1StorageClass> {
  const { storage } = script.observed.api;
  const original = typeof given === 'string' ? await untilClass(script, given, install.timeoutMs) : given;
  const body = copyOfClass(original, CLASS);
  await script.send('create the StorageClass', () => storage.createStorageClass({ body }), [CONFLICT]);
  return body;
}

/** Has one volume provisioned and deleted. */
async function tryOut(script: RunningScript, name: string, definition: DriverDefinition): Promise<Driver> {
  const { world, observed } = script;
  const { core, storage } = observed.api;
  const { size, accessModes, nodeSelectors, install } = definition;
  const ask = async <Answer>(what: string, request: () => Promise<Answer>) =>
    (await script.send(what, request)) as Answer;

  const plugins = pluginsOf(world, name, 'node').filter(({ serving }) => serving);
  const nodes = (await ask('list the nodes', () => core.listNode())).items;
  const workers = script.workers
    .filter((worker) => plugins.some(({ node }) => node.name === worker.name))
    .flatMap((worker) => nodes.find(({ metadata }) => metadata?.name === worker.name) ?? [])
    .filter(({ metadata }) => Object.entries(nodeSelectors).every(([key, value]) => metadata?.labels?.[key] === value));
  if (workers.length === 0) throw new EnvironmentError('no worker has both its node plugin and its NodeSelectors');

  const claims = { storageClass: CLASS, size, accessModes };
  const trial = await claimFrom(script, claims, { ...TRIAL, node: workers[0]!.metadata!.name! }, install.timeoutMs);
  const { spec } = await ask('read the trial volume', () => core.readPersistentVolume({ name: trial.name }));
  await script.send('delete the trial claim', () => core.deleteNamespacedPersistentVolumeClaim(TRIAL), [NOT_FOUND]);
  await letDriverDelete(script, trial);

  const registered = await script.send('read the CSIDriver', () => storage.readCSIDriver({ name }), [NOT_FOUND]);
  const controllers = pluginsOf(world, name, 'controller').filter(({ recorded }) => recorded);
  const abilities = abilitiesOf({
    ...definition,
    attachRequired: typeof registered === 'number' || registered.spec.attachRequired !== false,
    stages: plugins.some(({ stages }) => stages),
    publishes: controllers.some(({ attaches }) => attaches),
    hasController: controllers.length > 0,
    workers,
    trialAffinity: spec?.nodeAffinity?.required,
  });
  if (abilities.workers.length === 0) throw new EnvironmentError("its volumes' node affinity names no worker");
  return { name, ...claims, ...abilities };
}

/** A claim that names no class goes to the driver too. */
async function announce(script: RunningScript, driver: Driver): Promise<void> {
  const { storage, mergePatch } = script.observed.api;
  const annotate = (name: string, annotations: object) =>
    script.send(`change the StorageClass ${name}`, () =>
      storage.patchStorageClass({ name, body: { metadata: { annotations } } }, mergePatch),
    );
  const listed = await script.send('list the StorageClasses', () => storage.listStorageClass());
  for (const { metadata } of typeof listed === 'number' ? [] : listed.items)
    if (metadata?.annotations?.[DEFAULT_CLASS]) await annotate(metadata.name!, { [DEFAULT_CLASS]: null });
  await annotate(CLASS, { [DEFAULT_CLASS]: 'true', [DESCRIPTION]: JSON.stringify(driver) });
}
