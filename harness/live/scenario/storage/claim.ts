// A volume that a third party's driver provisions.
import type { V1StorageClass } from '@kubernetes/client-node';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { VolumeState } from '../../../judging/world/state.ts';
import type { Driver } from '../script/driver.ts';
import { OURS } from '../script/labels.ts';
import type { RunningScript } from '../script/running-script.ts';
import { CONFLICT } from '../script/send.ts';

/** What the scheduler sets for a claim that waits for its first pod. A pod that names its node never meets the scheduler. */
const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const DELETION_PATIENCE = 60 * SECOND;

export interface Claim {
  namespace: string;
  name: string;
  node: string;
  block?: boolean;
}

/** Gives the volume, once the claim is bound. */
export async function claimFrom(
  script: RunningScript,
  { storageClass, size, accessModes }: Pick<Driver, 'storageClass' | 'size' | 'accessModes'>,
  { namespace, name, node, block }: Claim,
  withinMs?: number,
): Promise<VolumeState> {
  const { core } = script.observed.api;
  const body = {
    metadata: { name, labels: OURS, annotations: { [SELECTED_NODE]: node } },
    spec: {
      accessModes,
      storageClassName: storageClass,
      volumeMode: block ? 'Block' : 'Filesystem',
      resources: { requests: { storage: size } },
    },
  };
  await script.send(`create claim ${name}`, () => core.createNamespacedPersistentVolumeClaim({ namespace, body }), [
    CONFLICT,
  ]);
  const bound = () => {
    const volume = script.world.volumesByClaim.get(`${namespace}/${name}`);
    return volume?.record?.phase === 'Bound' && volume;
  };
  const volume = await script.until(`the driver provisions claim ${name}`, bound, withinMs);
  await untilBound(script, { namespace, name });
  return volume;
}

/** A kubelet that finds a claim unbound leaves the pod alone for ten seconds. */
export async function untilBound(script: RunningScript, claim: { namespace: string; name: string }): Promise<void> {
  await script.send(`bind claim ${claim.name}`, async () => {
    const { status } = await script.observed.api.core.readNamespacedPersistentVolumeClaim(claim);
    if (status?.phase !== 'Bound') throw new Error(`it is ${status?.phase}`);
  });
}

/** Gives the driver time to free what it holds on the host, such as a loop device. A leak may keep it from doing so. */
export async function letDriverDelete({ observed, signal }: RunningScript, volume: VolumeState): Promise<void> {
  await observed.waits.until(() => volume.goneAt !== undefined, DELETION_PATIENCE, signal);
}

/** It deletes its volumes, whatever the original does with them. */
export const copyOfClass = (original: V1StorageClass, name: string, more?: Record<string, string>): V1StorageClass =>
  Object.assign(structuredClone(original), {
    metadata: { name },
    reclaimPolicy: 'Delete',
    parameters: { ...original.parameters, ...more },
  });
