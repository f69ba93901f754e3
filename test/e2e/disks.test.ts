// Real loop devices, and no cluster.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { $ } from 'execa';
import pRetry from 'p-retry';
import { attachedDisks, DETACH } from '../../harness/live/cluster/kind/disks.ts';
import { isRoot } from '../../harness/live/cluster/kind/host/facts.ts';
import { suite } from '../support/test.ts';

const TITLE = "takes the device that is stacked on ours, whatever is on the disk, and leaves its twin on another's";
const test = suite('detaching');

/** A blank disk, locked as a kubelet locks a raw volume. */
async function lockedDisk(folder: string, defer: (cleanUp: () => unknown) => void) {
  const id = `kt-test-${randomBytes(6).toString('hex')}`;
  const [image, mapped] = [join(folder, `${id}-0.img`), join(folder, 'volumeDevices', id)];
  const attach = async (file: string) => (await $`losetup --find --show ${file}`).stdout;
  const devicesOn = async (file: string) =>
    (await $`losetup --noheadings --output NAME --associated ${file}`).stdout.split('\n').filter(Boolean);
  const attached = async () => [...(await devicesOn(mapped)), ...(await devicesOn(image))];
  defer(async () => {
    for (const device of await attached()) await $`losetup --detach ${device}`;
  });
  await writeFile(image, Buffer.alloc(1024 * 1024));
  const disk = await attach(image);
  await mkdir(join(folder, 'volumeDevices'), { recursive: true });
  await $`cp --archive ${disk} ${mapped}`;
  return { id, disk, lock: await attach(mapped), attached };
}

if (!isRoot()) test.skip(`${TITLE}: it needs root`);
else
  test(TITLE, async ({ folder, defer }) => {
    const [ours, theirs] = [await lockedDisk(await folder(), defer), await lockedDisk(await folder(), defer)];
    await $`sh -c ${DETACH} detach ${ours.id} ${basename(ours.disk)} ${basename(theirs.disk)}`;
    await pRetry(async () => assert.deepEqual(await attachedDisks(ours.id), []), { retries: 5, minTimeout: 50 });
    assert.deepEqual(await theirs.attached(), [theirs.lock, theirs.disk]);
  });

test.run();
