import { NOT_FOUND, CONFLICT } from '../scenario/workloads/api.ts';
import { OURS } from '../scenario/workloads/labels.ts';
import type { Scope } from '../scenario/running-script.ts';

const labelSelector = Object.entries(OURS)
  .map(([key, value]) => `${key}=${value}`)
  .join();

/** Deletes the namespaces and volumes that an earlier, interrupted process left in a cluster that is being reused. */
export async function removeLeftovers(scope: Scope): Promise<void> {
  const { core, mergePatch } = scope.stage.api;
  const listed = await scope.send('list namespaces', () => core.listNamespace({ labelSelector }));
  const names = typeof listed === 'number' ? [] : listed.items.map(({ metadata }) => metadata!.name!);
  for (const name of names)
    await scope.send(`delete namespace ${name}`, () => core.deleteNamespace({ name }), [NOT_FOUND, CONFLICT]);
  for (const { record } of scope.world.pods.values()) {
    if (!record?.finalizers || !names.includes(record.namespace)) continue;
    const patch = { name: record.name, namespace: record.namespace, body: { metadata: { finalizers: null } } };
    await scope.send(`free pod ${record.name}`, () => core.patchNamespacedPod(patch, mergePatch), [NOT_FOUND]);
  }
  await scope.until(
    'the namespaces of an earlier run have gone',
    () => !names.some((name) => scope.world.namespaces.has(name)),
  );
  await scope.send('delete volumes', () => core.deleteCollectionPersistentVolume({ labelSelector }));
}
