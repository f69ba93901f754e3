// As much of node-driver-registrar, external-provisioner and external-attacher as the driver needs.
import { readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as grpc from '@grpc/grpc-js';
import type { V1PersistentVolume, V1PersistentVolumeClaim, V1VolumeAttachment } from '@kubernetes/client-node';
import { type Message, serve, service } from '../../agent/calls/support/peer.ts';
import { DRIVER } from './plugin.ts';

const POLL_MS = 500;
const CALL_TIMEOUT_MS = 15_000;
const STORAGE = 'apis/storage.k8s.io/v1';
const FINALIZER = `external-attacher/${DRIVER.replaceAll('.', '-')}`;

/** One connection, made when the driver first listens. As the real sidecars do, the process exits when it is lost. */
async function connect(socket: string) {
  const client = new grpc.Client(`unix://${socket}`, grpc.credentials.createInsecure(), {
    'grpc.max_reconnect_backoff_ms': 1000,
  });
  await new Promise((resolve) => client.waitForReady(Infinity, resolve));
  client.getChannel().watchConnectivityState(grpc.connectivityState.READY, Infinity, () => process.exit(1));
  const methods = service('csi.v1.Controller');
  return (method: string, request: Message) =>
    new Promise<Message>((resolve, reject) => {
      const { path, requestSerialize, responseDeserialize } = methods[method]!;
      const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
      client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, options, (error, response) =>
        error ? reject(error) : resolve(response as Message),
      );
    });
}

export async function registrar(socket: string, endpoint: string): Promise<void> {
  await connect(socket);
  const own = `/registration/${DRIVER}-reg.sock`;
  rmSync(own, { force: true });
  const handlers: Record<string, grpc.handleUnaryCall<Message, Message>> = {
    GetInfo: (_, done) => done(null, { type: 'CSIPlugin', name: DRIVER, endpoint, supported_versions: ['1.0.0'] }),
    NotifyRegistrationStatus: ({ request }, done) => (request.plugin_registered ? done(null, {}) : process.exit(1)),
  };
  await serve(own, [service('pluginregistration.Registration')], handlers);
  process.on('SIGTERM', () => rmSync(own, { force: true }));
}

async function api(method: string, path: string, body?: object) {
  const token = readFileSync('/var/run/secrets/kubernetes.io/serviceaccount/token', 'utf8');
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const response = await fetch(`https://${process.env.KUBERNETES_SERVICE_HOST}/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, 'content-type': type },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response.json();
}

export async function controller(socket: string): Promise<void> {
  const call = await connect(socket);

  async function provision({ metadata, spec }: V1PersistentVolumeClaim, name: string) {
    const { parameters, reclaimPolicy } = await api('GET', `${STORAGE}/storageclasses/${spec!.storageClassName}`);
    const { volume } = await call('CreateVolume', { name, parameters });
    await api('POST', 'api/v1/persistentvolumes', {
      metadata: { name, annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER } },
      spec: {
        accessModes: spec!.accessModes,
        capacity: spec!.resources!.requests,
        storageClassName: spec!.storageClassName,
        persistentVolumeReclaimPolicy: reclaimPolicy,
        claimRef: { namespace: metadata!.namespace, name: metadata!.name, uid: metadata!.uid },
        csi: { driver: DRIVER, volumeHandle: (volume as Message).volume_id },
      },
    });
  }

  async function remove({ metadata, spec }: V1PersistentVolume) {
    await call('DeleteVolume', { volume_id: spec!.csi!.volumeHandle });
    await api('DELETE', `api/v1/persistentvolumes/${metadata!.name}`);
  }

  async function attachOrDetach(path: string) {
    // Read again, as the list may be from before the last attempt's writes.
    const { metadata, spec, status }: V1VolumeAttachment = await api('GET', path);
    if (status?.attached && !metadata!.deletionTimestamp) return;
    const volume = await api('GET', `api/v1/persistentvolumes/${spec.source.persistentVolumeName}`);
    const { drivers } = (await api('GET', `${STORAGE}/csinodes/${spec.nodeName}`)).spec;
    const node = drivers.find(({ name }: Message) => name === DRIVER);
    const request = { volume_id: volume.spec.csi.volumeHandle, node_id: node.nodeID };
    const setFinalizers = (finalizers: string[]) =>
      api('PATCH', path, { metadata: { uid: metadata!.uid, finalizers } });
    if (metadata!.deletionTimestamp) {
      await call('ControllerUnpublishVolume', request);
      await setFinalizers([]);
      return;
    }
    await setFinalizers([FINALIZER]);
    await call('ControllerPublishVolume', request);
    await api('PATCH', `${path}/status`, { status: { attached: true } });
  }

  const underWay = new Set<string>();
  function begin(key: string, work: () => Promise<void>) {
    if (underWay.has(key)) return;
    underWay.add(key);
    void work()
      .catch(console.error)
      .finally(() => underWay.delete(key));
  }

  async function reconcile() {
    const list = async (path: string) => (await api('GET', path)).items;
    const claims: V1PersistentVolumeClaim[] = await list('api/v1/persistentvolumeclaims');
    const volumes: V1PersistentVolume[] = await list('api/v1/persistentvolumes');
    const attachments: V1VolumeAttachment[] = await list(`${STORAGE}/volumeattachments`);
    for (const claim of claims) {
      const name = `pvc-${claim.metadata!.uid}`;
      const isOurs = claim.metadata!.annotations?.['volume.beta.kubernetes.io/storage-provisioner'] === DRIVER;
      if (isOurs && !claim.spec!.volumeName && !volumes.some(({ metadata }) => metadata!.name === name))
        begin(name, () => provision(claim, name));
    }
    for (const volume of volumes) {
      const { metadata, spec, status } = volume;
      const isUnwanted = status?.phase === 'Released' && spec!.persistentVolumeReclaimPolicy === 'Delete';
      const isAttached = attachments.some((each) => each.spec.source.persistentVolumeName === metadata!.name);
      if (spec!.csi?.driver === DRIVER && isUnwanted && !isAttached) begin(metadata!.name!, () => remove(volume));
    }
    for (const { metadata, spec, status } of attachments) {
      const path = `${STORAGE}/volumeattachments/${metadata!.name}`;
      if (spec.attacher === DRIVER && (metadata!.deletionTimestamp || !status?.attached))
        begin(path, () => attachOrDetach(path));
    }
  }

  for (;;)
    await reconcile()
      .catch(console.error)
      .then(() => sleep(POLL_MS));
}
