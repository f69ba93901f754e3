// What the proxy reads in each call. The numbers are those of cri-api's api.proto, the same in v1alpha2 and v1.
import { bytesAt, EMPTY, mapAt, numberAt, stringAt } from '../grpc/protobuf.ts';
import type { Subject } from '../rules.ts';
import { type Directory, type Kind, POD_UID_LABEL, podInMetadata } from './directory.ts';

interface Method {
  changes?: true | ((request: Buffer) => boolean);
  subject(request: Buffer, directory: Directory): Subject;
  /** After a success. It may add to the subject. */
  learn?(call: { request: Buffer; response: Buffer; subject: Subject }, directory: Directory): void;
}

const ID = [1];
const FILTER = [1];
const STOP_TIMEOUT = [2];
const EXEC_TIMEOUT = [3];

const byId: Method = {
  subject(request, directory) {
    const container = stringAt(request, ID);
    return { container, pod: directory.podOf(container) };
  },
};

const creates = (kind: Kind, metadata: number[]): Method => ({
  changes: true,
  subject: (request) => ({ pod: podInMetadata(request, metadata) }),
  learn({ response, subject }, directory) {
    subject.container = stringAt(response, ID);
    directory.add(kind, subject.container, subject.pod);
  },
});

const lists = (kind: Kind, labelSelector: number): Method => ({
  subject(request, directory) {
    const uid = mapAt(bytesAt(request, FILTER) ?? EMPTY, labelSelector).get(POD_UID_LABEL);
    return uid ? { pod: directory.podWithUid(uid) ?? { uid } } : {};
  },
  learn({ request, response }, directory) {
    if (!bytesAt(request, FILTER)?.length) directory.listed(kind, response);
  },
});

/** Behind the gate CRIListStreaming, from 1.36. Each has the same fields as its list, and is known by that one's name. */
export const STREAMED_LISTS: ReadonlyMap<string, string> = new Map([
  ['StreamContainers', 'ListContainers'],
  ['StreamPodSandboxes', 'ListPodSandbox'],
]);

export const METHODS: ReadonlyMap<string, Method> = new Map(
  Object.entries<Method>({
    RunPodSandbox: creates('sandbox', [1, 1]),
    StopPodSandbox: { ...byId, changes: true },
    RemovePodSandbox: { ...byId, changes: true },
    CreateContainer: creates('container', [3, 1]),
    StartContainer: { ...byId, changes: true },
    StopContainer: {
      changes: true,
      subject: (request, directory) => ({
        ...byId.subject(request, directory),
        timeout: numberAt(request, STOP_TIMEOUT),
      }),
    },
    RemoveContainer: { ...byId, changes: true },
    ListPodSandbox: lists('sandbox', 3),
    ListContainers: lists('container', 4),
    PodSandboxStatus: byId,
    PodSandboxStats: byId,
    UpdatePodSandboxResources: byId,
    PortForward: byId,
    ContainerStatus: byId,
    ContainerStats: byId,
    UpdateContainerResources: byId,
    ReopenContainerLog: byId,
    CheckpointContainer: byId,
    // A probe always has a timeout, and a lifecycle hook never.
    ExecSync: { ...byId, changes: (request) => !numberAt(request, EXEC_TIMEOUT) },
    Exec: byId,
    Attach: byId,
    PullImage: { changes: true, subject: (request) => ({ pod: podInMetadata(request, [3, 1]) }) },
  }),
);
