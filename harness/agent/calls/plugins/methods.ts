// What the proxy reads in a driver's calls. The numbers are those of the CSI specification's csi.proto.
import { secretsInMountOptions } from '../../mount-options.ts';
import { podOfPublish, podOfUnpublish, VOLUME_ID } from '../csi/requests.ts';
import { bytesAt, EMPTY, mapAt, repeated, stringAt } from '../grpc/protobuf.ts';
import type { Pod, Subject } from '../rules.ts';

interface Method {
  /** The field of the path that it mounts or unmounts. */
  path?: number;
  nodeId?: number;
  capability?: number;
  pod?: (request: Buffer) => Pod | undefined;
}

/** The calls that change a volume, and so are always recorded. */
export const CHANGING: ReadonlyMap<string, Method> = new Map(
  Object.entries<Method>({
    NodeStageVolume: { path: 3, capability: 4 },
    NodeUnstageVolume: { path: 2 },
    NodePublishVolume: { path: 4, capability: 5, pod: podOfPublish },
    NodeUnpublishVolume: { path: 2, pod: podOfUnpublish },
    ControllerPublishVolume: { nodeId: 2, capability: 3 },
    ControllerUnpublishVolume: { nodeId: 2 },
    CreateVolume: {},
    DeleteVolume: {},
  }),
);

const SECRETS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    CreateVolume: 5,
    DeleteVolume: 2,
    ControllerPublishVolume: 5,
    ControllerUnpublishVolume: 3,
    ValidateVolumeCapabilities: 5,
    ControllerModifyVolume: 2,
    ControllerExpandVolume: 3,
    CreateSnapshot: 3,
    DeleteSnapshot: 2,
    GetSnapshot: 2,
    ListSnapshots: 5,
    CreateVolumeGroupSnapshot: 3,
    DeleteVolumeGroupSnapshot: 3,
    GetVolumeGroupSnapshot: 3,
    NodeStageVolume: 5,
    NodePublishVolume: 7,
    NodeExpandVolume: 6,
  }),
);
const MOUNT = { inCapability: 2, flags: 2 };

export const CREATED_VOLUME_ID = [1, 2];

/** A CreateVolume has a name where the others have a handle. */
export function subjectOf(method: string, request: Buffer): Subject {
  const known = CHANGING.get(method);
  if (!known) return {};
  if (method === 'CreateVolume') return { requested: stringAt(request, VOLUME_ID) };
  const nodeId = known.nodeId === undefined ? undefined : stringAt(request, [known.nodeId]);
  return { handle: stringAt(request, VOLUME_ID), nodeId, pod: known.pod?.(request) };
}

/** A driver may quote any of them in an error. The specification counts mount flags as sensitive too. */
export function secretsIn(method: string, request: Buffer): string[] {
  const [secrets, capability] = [SECRETS.get(method), CHANGING.get(method)?.capability];
  const mount = capability === undefined ? undefined : bytesAt(request, [capability, MOUNT.inCapability]);
  const flags = repeated(mount ?? EMPTY, MOUNT.flags).map(String);
  return [...(secrets === undefined ? [] : mapAt(request, secrets).values()), ...secretsInMountOptions(flags)];
}
