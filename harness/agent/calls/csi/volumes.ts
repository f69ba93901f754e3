// The driver keeps no state: a volume is staged or published exactly when it is mounted there.
import { mkdir, rmdir, stat, unlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { saysBusy } from '../../observers/busy.ts';
import { GrpcError } from '../grpc/reply.ts';
import type { Mounter } from './mounter.ts';
import type { Publish, Stage } from './requests.ts';

/** A raw volume is staged by binding its device file to this name in the staging folder. */
const STAGED_DEVICE = 'device';

export class Volumes {
  readonly #mounter: Mounter;
  readonly #onBusy: (path: string) => void;

  constructor(mounter: Mounter, onBusy: (path: string) => void) {
    this.#mounter = mounter;
    this.#onBusy = onBusy;
  }

  async stage(request: Stage): Promise<void> {
    const { staging, path, device, filesystem } = request;
    const staged = await this.#stagedAt(staging);
    if (holds(staged, request)) return;
    if (staged) throw new GrpcError('AlreadyExists', `${staging} already has ${describe(staged)}`);
    if ((await this.#mounter.deviceOf(path)) !== device) {
      throw new GrpcError('NotFound', `${path} is not the block device ${device} on this node`);
    }
    await makeFolder(staging);
    if (filesystem) await this.#mounter.mount(path, staging, filesystem);
    else await this.#bind(path, join(staging, STAGED_DEVICE), { raw: true, readOnly: false });
  }

  /** The staging folder itself is the kubelet's to remove. */
  async unstage(staging: string): Promise<void> {
    if (await this.#mounter.mountedAt(staging)) await this.#unmount(staging);
    else await this.unpublish(join(staging, STAGED_DEVICE));
  }

  async publish(request: Publish): Promise<void> {
    const { staging, target, readOnly, filesystem } = request;
    const published = await this.#mounter.mountedAt(target);
    if (published) {
      const wanted = readOnly || (filesystem?.options.includes('ro') ?? false);
      if (holds(published, request) && (await this.#mounter.isReadOnly(target)) === wanted) return;
      throw new GrpcError('AlreadyExists', `${target} already has ${describe(published)}, not as asked now`);
    }
    if (!holds(await this.#stagedAt(staging), request)) {
      throw new GrpcError('FailedPrecondition', `the volume is not staged at ${staging}`);
    }
    await this.#bind(filesystem ? staging : join(staging, STAGED_DEVICE), target, { raw: !filesystem, readOnly });
  }

  async unpublish(target: string): Promise<void> {
    await this.#unmount(target);
    await remove(target);
  }

  async #stagedAt(staging: string) {
    return (await this.#mounter.mountedAt(staging)) ?? this.#mounter.mountedAt(join(staging, STAGED_DEVICE));
  }

  async #bind(source: string, target: string, { raw, readOnly }: { raw: boolean; readOnly: boolean }) {
    if (raw) await writeFile(target, '', { flag: 'a' });
    else await makeFolder(target);
    try {
      await this.#mounter.mount(source, target, { options: readOnly ? ['ro'] : [] });
    } catch (error) {
      // After a final error the kubelet does not call again to clean up.
      await this.unpublish(target).catch(() => {});
      throw error;
    }
  }

  async #unmount(path: string) {
    try {
      while (await this.#mounter.mountedAt(path)) await this.#mounter.unmount(path);
    } catch (error) {
      if (error instanceof Error && saysBusy(error.message)) this.#onBusy(path);
      throw error;
    }
  }
}

type Mounted = Awaited<ReturnType<Mounter['mountedAt']>>;

function holds(mounted: Mounted, { device, filesystem }: Stage): boolean {
  return mounted?.device === device && mounted.raw === !filesystem;
}

function describe({ device, raw }: NonNullable<Mounted>): string {
  return `${raw ? 'the raw device' : 'the filesystem of'} ${device}`;
}

/** Old kubelets have made it already. Never its parents: a late call must not bring a removed pod's folder back. */
async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { mode: 0o750 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
}

/** Never recursive, so that no mistake can delete a volume's data. */
async function remove(path: string): Promise<void> {
  try {
    await ((await stat(path)).isDirectory() ? rmdir(path) : unlink(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
