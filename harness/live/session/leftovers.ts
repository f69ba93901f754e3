import { NOT_FOUND, CONFLICT } from '../scenario/script/send.ts';
import { OURS } from '../scenario/script/labels.ts';
import type { RunningScript } from '../scenario/script/running-script.ts';

const labelSelector = Object.entries(OURS)
  .map(([key, value]) => `${key}=${value}`)
  .join();

/** Deletes the namespaces and volumes that an earlier, interrupted process left in a cluster that is being reused. */
export async function removeLeftovers(script: RunningScript): Promise<void> {
  const { core, mergePatch } = script.observed.api;
  const listed = await script.send('list namespaces', () => core.listNamespace({ labelSelector }));
  const names = typeof listed === 'number' ? [] : listed.items.map(({ metadata }) => metadata!.name!);
  for (const name of names)
    await script.send(`delete namespace ${name}`, () => core.deleteNamespace({ name }), [NOT_FOUND, CONFLICT]);
  for (const { record } of script.world.pods.values()) {
    if (!record?.finalizers || !names.includes(record.namespace)) continue;
    const patch = { name: record.name, namespace: record.namespace, body: { metadata: { finalizers: null } } };
    await script.send(`free pod ${record.name}`, () => core.patchNamespacedPod(patch, mergePatch), [NOT_FOUND]);
  }
  await script.until(
    'the namespaces of an earlier run have gone',
    () => !names.some((name) => script.world.namespaces.has(name)),
  );
  await script.send('delete volumes', () => core.deleteCollectionPersistentVolume({ labelSelector }));
}
