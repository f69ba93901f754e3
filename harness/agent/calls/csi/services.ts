// The CSI Identity and Node services.
import { CSI_DRIVER } from '../../paths.ts';
import { type Incoming, receive } from '../grpc/listen.ts';
import { EMPTY, field, stringAt } from '../grpc/protobuf.ts';
import { failureFrom, GrpcError, success, unframe } from '../grpc/reply.ts';
import type { Intercept, Outcome } from '../intercept.ts';
import type { Pod, Subject } from '../rules.ts';
import {
  podOfPublish,
  podOfUnpublish,
  readPublish,
  readStage,
  readUnpublish,
  readUnstage,
  VOLUME_ID,
} from './requests.ts';
import type { Volumes } from './volumes.ts';

const VENDOR_VERSION = '1';
const STAGE_UNSTAGE_VOLUME = 1;
const SINGLE_NODE_MULTI_WRITER = 5;

export interface ServiceOptions {
  node: string;
  volumes: Volumes;
  intercept: Intercept;
  named: (pod: Pod) => Pod;
}

interface Operation {
  run(request: Buffer): Promise<void>;
  pod?(request: Buffer): Pod | undefined;
}

export function createServices({ node, volumes, intercept, named }: ServiceOptions) {
  const answers = constantAnswers(node);
  const operations = new Map<string, Operation>([
    ['csi.v1.Node/NodeStageVolume', { run: (request) => volumes.stage(readStage(request)) }],
    ['csi.v1.Node/NodeUnstageVolume', { run: (request) => volumes.unstage(readUnstage(request)) }],
    ['csi.v1.Node/NodePublishVolume', { run: (request) => volumes.publish(readPublish(request)), pod: podOfPublish }],
    [
      'csi.v1.Node/NodeUnpublishVolume',
      { run: (request) => volumes.unpublish(readUnpublish(request)), pod: podOfUnpublish },
    ],
  ]);
  const pending = new Set<string>();

  const subjectOf = (operation: Operation, request: Buffer): Subject => {
    const pod = operation.pod?.(request);
    return { volume: stringAt(request, VOLUME_ID), pod: pod && named(pod) };
  };

  const operate = async (operation: Operation, request: Buffer) => {
    const volume = stringAt(request, VOLUME_ID);
    if (!volume) throw new GrpcError('InvalidArgument', 'volume_id is not set');
    if (pending.has(volume)) throw new GrpcError('Aborted', `an operation on volume ${volume} is still under way`);
    pending.add(volume);
    try {
      await operation.run(request);
    } finally {
      pending.delete(volume);
    }
  };

  return async ({ service, method, stream }: Incoming): Promise<void> => {
    const name = `${service}/${method}`;
    const operation = operations.get(name);
    if (!operation && !answers.has(name)) throw new GrpcError('Unimplemented', `${CSI_DRIVER} has no ${name}`);
    const body = await receive(stream);
    if (!body) return;
    const subject = operation ? subjectOf(operation, unframe(body)) : {};
    const perform = async (sent: Buffer): Promise<Outcome> => {
      try {
        if (operation) await operate(operation, unframe(sent));
        return { reply: success(answers.get(name)), effect: true };
      } catch (error) {
        return { reply: failureFrom(error), effect: false };
      }
    };
    await intercept({ api: 'csi', method, subject, changes: operation !== undefined, stream, body, perform });
  };
}

function constantAnswers(node: string): Map<string, Buffer> {
  const capability = (type: number) => field(1, field(1, field(1, type)));
  const ready = field(1, field(1, 1));
  return new Map([
    ['csi.v1.Identity/GetPluginInfo', Buffer.concat([field(1, CSI_DRIVER), field(2, VENDOR_VERSION)])],
    ['csi.v1.Identity/GetPluginCapabilities', EMPTY],
    ['csi.v1.Identity/Probe', ready],
    ['csi.v1.Node/NodeGetInfo', field(1, node)],
    [
      'csi.v1.Node/NodeGetCapabilities',
      Buffer.concat([STAGE_UNSTAGE_VOLUME, SINGLE_NODE_MULTI_WRITER].map(capability)),
    ],
  ]);
}
