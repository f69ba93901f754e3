// A CSI driver whose volumes are folders of a disk that every node has. It knows nothing of the harness.
// A StorageClass' parameter `flaw` makes a volume for which it breaks the specification in that one way.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import * as grpc from '@grpc/grpc-js';
import { serve, service } from '../../agent/calls/support/peer.ts';

export const DRIVER = 'folders.csi.example';
const DISK = '/var/lib/folders';
const [STAGE_UNSTAGE_VOLUME, CREATE_DELETE_VOLUME, PUBLISH_UNPUBLISH_VOLUME] = [1, 1, 2];

type Request = Record<'name' | 'volume_id' | 'node_id' | 'staging_target_path' | 'target_path', string> & {
  parameters?: { flaw?: string };
};

const refusal = (code: grpc.status, message: string) => Object.assign(new Error(message), { code });
const has = ({ volume_id }: Request, flaw: string) => volume_id.endsWith(`.${flaw}`);
const isMounted = (path: string) => readFileSync('/proc/self/mountinfo', 'utf8').includes(` ${path} `);
const capabilities = (...types: number[]) => ({ capabilities: types.map((type) => ({ rpc: { type } })) });
const attachmentOf = ({ volume_id }: Request) => `${DISK}/${volume_id}.node`;
const holderOf = (request: Request) => existsSync(attachmentOf(request)) && readFileSync(attachmentOf(request), 'utf8');

function busybox(...args: string[]) {
  execFileSync('busybox', args, { stdio: 'pipe' });
}

function bind(source: string, target: string) {
  if (!existsSync(target)) mkdirSync(target);
  busybox('mount', '--bind', source, target);
}

function unmount(path: string) {
  while (isMounted(path)) busybox('umount', path);
}

const METHODS: Record<string, (request: Request) => object | void> = {
  GetPluginInfo: () => ({ name: DRIVER, vendor_version: '1' }),
  NodeGetInfo: () => ({ node_id: `id-of-${process.env.NODE_NAME}` }),
  NodeGetCapabilities: () => capabilities(STAGE_UNSTAGE_VOLUME),
  ControllerGetCapabilities: () => capabilities(CREATE_DELETE_VOLUME, PUBLISH_UNPUBLISH_VOLUME),

  CreateVolume({ name, parameters }) {
    const volume_id = `folder-${name.slice(-12)}.${parameters?.flaw ?? 'sound'}`;
    mkdirSync(`${DISK}/${volume_id}`, { recursive: true });
    return { volume: { volume_id } };
  },
  DeleteVolume: ({ volume_id }) => rmSync(`${DISK}/${volume_id}`, { recursive: true, force: true }),
  ControllerPublishVolume(request) {
    const holder = holderOf(request);
    if (holder && holder !== request.node_id) throw refusal(grpc.status.FAILED_PRECONDITION, `attached to ${holder}`);
    writeFileSync(attachmentOf(request), request.node_id);
  },
  ControllerUnpublishVolume(request) {
    if (holderOf(request) === request.node_id) rmSync(attachmentOf(request));
  },

  NodeStageVolume({ volume_id, staging_target_path: path }) {
    if (!isMounted(path)) bind(`${DISK}/${volume_id}`, path);
  },
  NodeUnstageVolume(request) {
    if (!has(request, 'unstage-leaves-mount')) unmount(request.staging_target_path);
  },
  NodePublishVolume(request) {
    const { staging_target_path: staging, target_path: target } = request;
    if (!isMounted(staging)) throw refusal(grpc.status.FAILED_PRECONDITION, 'the volume is not staged');
    if (!isMounted(target) || has(request, 'publish-mounts-again')) bind(staging, target);
  },
  NodeUnpublishVolume(request) {
    const { target_path: target } = request;
    if (has(request, 'unpublish-only-once') && !isMounted(target))
      throw refusal(grpc.status.INTERNAL, 'the target is not mounted');
    unmount(target);
    if (existsSync(target) && !has(request, 'unpublish-leaves-target')) rmdirSync(target);
  },
};

export async function plugin(socket: string): Promise<void> {
  const handlers = Object.entries(METHODS).map(([name, method]) => {
    const handler: grpc.handleUnaryCall<Request, object> = ({ request }, done) => {
      try {
        done(null, method(request) ?? {});
      } catch (error) {
        const { code, message } = error as Error & { code?: unknown };
        done({ code: typeof code === 'number' ? code : grpc.status.INTERNAL, details: message });
      }
    };
    return [name, handler];
  });
  rmSync(socket, { force: true });
  const services = ['Identity', 'Node', 'Controller'].map((name) => service(`csi.v1.${name}`));
  await serve(socket, services, Object.fromEntries(handlers));
}
