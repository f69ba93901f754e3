// Reads and checks the four Node requests. The numbers are those of the CSI specification's csi.proto.
import { isAbsolute } from 'node:path';
import { bytesAt, mapAt, numberAt, repeated, stringAt } from '../grpc/protobuf.ts';
import { GrpcError } from '../grpc/reply.ts';
import type { Pod } from '../rules.ts';

export const VOLUME_ID = [1];
const STAGE = { staging: 3, capability: 4, context: 6 };
const UNSTAGE = { staging: 2 };
const PUBLISH = { staging: 3, target: 4, capability: 5, readOnly: 6, context: 8 };
const UNPUBLISH = { target: 2 };
const CAPABILITY = { block: 1, mount: 2, accessMode: 3 };
const MOUNT = { fsType: 1, flags: 2 };

const DEFAULT_FS_TYPE = 'ext4';
const LOOP_DEVICE = /^7:\d+$/;
/** Where the kubelet publishes a filesystem, and a raw device. */
const POD_IN_TARGET = /\/pods\/([^/]+)\/volumes\/|\/volumeDevices\/publish\/[^/]+\/([^/]+)$/;

export interface Stage {
  staging: string;
  /** The device's file, and its `major:minor`. */
  path: string;
  device: string;
  /** Absent for a raw block volume. */
  filesystem?: { fsType: string; options: string[] };
}

export interface Publish extends Stage {
  target: string;
  readOnly: boolean;
}

export function readStage(request: Buffer): Stage {
  return { staging: pathAt(request, STAGE.staging, 'staging_target_path'), ...readDisk(request, STAGE) };
}

export const readUnstage = (request: Buffer): string => pathAt(request, UNSTAGE.staging, 'staging_target_path');

export function readPublish(request: Buffer): Publish {
  const target = pathAt(request, PUBLISH.target, 'target_path');
  const disk = readDisk(request, PUBLISH);
  if (!stringAt(request, [PUBLISH.staging])) {
    throw new GrpcError('FailedPrecondition', 'staging_target_path is not set, and this driver stages its volumes');
  }
  const staging = pathAt(request, PUBLISH.staging, 'staging_target_path');
  return { ...disk, staging, target, readOnly: numberAt(request, [PUBLISH.readOnly]) !== 0 };
}

export const readUnpublish = (request: Buffer): string => pathAt(request, UNPUBLISH.target, 'target_path');

/** The name is there if the CSIDriver has `podInfoOnMount`. */
export function podOfPublish(request: Buffer): Pod | undefined {
  const context = mapAt(request, PUBLISH.context);
  const info = (key: string) => context.get(`csi.storage.k8s.io/pod.${key}`);
  const uid = uidIn(stringAt(request, [PUBLISH.target])) ?? info('uid');
  return uid ? { uid, namespace: info('namespace'), name: info('name') } : undefined;
}

export function podOfUnpublish(request: Buffer): Pod | undefined {
  const uid = uidIn(stringAt(request, [UNPUBLISH.target]));
  return uid ? { uid } : undefined;
}

function uidIn(target: string): string | undefined {
  const [, ofFilesystem, ofDevice] = POD_IN_TARGET.exec(target) ?? [];
  return ofFilesystem ?? ofDevice;
}

function pathAt(request: Buffer, number: number, name: string): string {
  const path = stringAt(request, [number]);
  if (!isAbsolute(path)) throw invalid(`${name} must be an absolute path, not "${path}"`);
  return path;
}

function readDisk(request: Buffer, numbers: { capability: number; context: number }): Omit<Stage, 'staging'> {
  const part = (number: number) => bytesAt(request, [numbers.capability, number]);
  const mount = part(CAPABILITY.mount);
  if (!mount && !part(CAPABILITY.block)) throw invalid('volume_capability must ask for block or mount access');
  if (!part(CAPABILITY.accessMode)) throw invalid('volume_capability has no access_mode');
  const context = mapAt(request, numbers.context);
  const path = context.get('path') ?? '';
  const device = context.get('device') ?? '';
  if (!isAbsolute(path) || !LOOP_DEVICE.test(device)) {
    throw invalid(`volume_context must have the path and device (7:N) of a loop device, not "${path}" and "${device}"`);
  }
  if (!mount) return { path, device };
  const fsType = stringAt(mount, [MOUNT.fsType]) || DEFAULT_FS_TYPE;
  return { path, device, filesystem: { fsType, options: repeated(mount, MOUNT.flags).map(String) } };
}

const invalid = (message: string) => new GrpcError('InvalidArgument', message);
