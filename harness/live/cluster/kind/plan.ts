import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { AUDIT_POLICY } from '../../../agent/audit-policy.ts';
import { CONTROL_SOCKET } from '../../../agent/paths.ts';
import { EnvironmentError, UsageError } from '../../../errors.ts';
import { agentBundle } from '../../../package.ts';
import { digestOf, sha256Of } from './host/cache.ts';
import { allFinished } from '../../host/all-finished.ts';
import { type Engine, ensureEngine, imageId } from './host/engine.ts';
import { stateFolder } from './host/folders.ts';
import { ensureKind, kindFor } from './host/kind.ts';
import { readBinaries, withBinaries } from './image/binaries.ts';
import { checkRuntime, containerdConfig, usualRuntime } from './image/containerd.ts';
import { sourceOfImage, sourceOfRelease } from './image/source.ts';
import { kindConfig, settingsOf } from './kind-config.ts';
import { nodeFiles } from './node/configuration.ts';
import { NODE_SCRIPTS } from './node/scripts.ts';
import type { Plan } from './node/types.ts';
import { DEFAULT_RELEASE, releaseAround, resolveRelease, whyHostCannotRun } from './host/releases.ts';
import { checkRequest, type ClusterRequest } from './request.ts';
import { SERVICE_FILES } from './services/node-files.ts';
import { planServices } from './services/plan.ts';

const MAX_SOCKET_PATH_BYTES = 107;

export async function planCluster(request: ClusterRequest): Promise<Plan> {
  checkRequest(request);
  const { image, featureGates = {}, driver, allowEgress = false, userConfig = {} } = request;
  const { images = {}, archives = [], sharedFolders = [] } = driver?.install ?? {};
  const loadImages = [...new Set([...(request.loadImages ?? []), ...Object.keys(images)])];
  const binaries = request.binaries === undefined ? undefined : await readBinaries(request.binaries);
  const [ownVersion] = Object.values(binaries?.versions ?? {});
  const release = resolveRelease(request.kubernetes ?? (ownVersion ? releaseAround(ownVersion) : DEFAULT_RELEASE));
  const ownKubelet = binaries?.versions.kubelet ?? release;
  checkRuntime(request.runtime, ownKubelet);
  const runtime = request.runtime ?? usualRuntime(ownKubelet);
  const agent = agentPath();
  checkHost(agent, image === undefined ? release : undefined);

  const engine = await ensureEngine(request);
  const loaded = await Promise.all([
    ...loadImages.map((name) => localImageId(engine, name, driver?.install.images[name])),
    ...archives.map(sha256Of),
  ]);
  const [, stock] = await allFinished([
    // Nearly always the one that is needed, and then it is fetched beside the rest.
    ensureKind(request, kindFor(release)),
    image === undefined ? sourceOfRelease(engine, release, request, runtime) : sourceOfImage(engine, image, request),
  ]);
  const source = binaries ? await withBinaries(engine, stock, binaries, request) : stock;
  const kind = await ensureKind(request, kindFor(source.version));
  const kubelet = binaries?.versions.kubelet ?? stock.version;
  const kubernetes = binaries?.versions['kube-apiserver'] ?? stock.version;
  if (minorOf(kubelet) > minorOf(kubernetes)) {
    request.progress(
      `Warning: the kubelet (${kubelet}) is newer than the API server (${kubernetes}), which Kubernetes does not support. Pods may never start.`,
    );
  }
  const services = request.services ? await planServices(stock, request) : undefined;
  const choices = { source, kubelet, featureGates, loadImages, allowEgress, services, userConfig };
  const settings = [
    ...settingsOf(choices),
    ...(source.ownBuilds ?? []).map((build) => `own build: ${build}`),
    ...(driver ? [`CSI driver, as the default StorageClass: ${driver.name}`] : []),
    ...(request.kindConfig === undefined ? [] : [`kind configuration: ${request.kindConfig}`]),
  ];
  const ours = [
    nodeFiles(source.runtime),
    NODE_SCRIPTS,
    AUDIT_POLICY,
    containerdConfig(source.version),
    kindConfig(choices, [[]]),
  ];
  const outside = [engine, kind, process.version, await sha256Of(agent), await imageId(engine, source.image), loaded];
  return {
    ...choices,
    engine,
    kind,
    agent,
    settings,
    kubernetes,
    workers: Math.max(request.workers, userConfig.nodes?.filter(({ role }) => role === 'worker').length ?? 0),
    archives,
    sharedFolders,
    // What a command installs cannot be known, so a cluster that has had one is never taken for another run.
    inputs: digestOf([
      choices,
      ours,
      outside,
      services && SERVICE_FILES,
      driver?.install.command ? randomUUID() : driver,
    ]),
  };
}

/** NaN for a build from an untagged tree. */
const minorOf = (version: string) => Number(/^v?1\.(\d+)/.exec(version)?.[1]);

export const agentPath = (): string => process.env.KUBE_TEARDOWN_AGENT || agentBundle;

function checkHost(agent: string, release: string | undefined) {
  const obstacle = (release && whyHostCannotRun(release)) ?? whyStateFolderWillNotDo();
  if (obstacle) throw new EnvironmentError(obstacle);
  if (!existsSync(agent)) throw new EnvironmentError(`The agent is not at ${agent}. Run: npm run build`);
}

export function whyStateFolderWillNotDo(): string | undefined {
  const socket = `${stateFolder()}/kt-0000/control-plane/${CONTROL_SOCKET}`;
  const remedy = 'Set KUBE_TEARDOWN_HOME to another folder.';
  if (Buffer.byteLength(socket) > MAX_SOCKET_PATH_BYTES) return `${stateFolder()} is too long for a socket. ${remedy}`;
  return socket.includes(':') ? `${stateFolder()} has a colon, so it cannot be mounted. ${remedy}` : undefined;
}

const localImageId = (engine: Engine, image: string, place = '--load-image') =>
  imageId(engine, image).catch(() => {
    throw new UsageError(`${place}: ${engine} has no image named ${image}. Build or pull it first.`);
  });
