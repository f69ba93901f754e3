// Before 1.26 the API server refuses a claim while two classes are the default, so ours stands back for a user's.
import type { V1StorageClass } from '@kubernetes/client-node';
import type { Write } from './api.ts';
import { IS_DEFAULT_CLASS, PROVISIONER, STANDARD_CLASS } from './settings.ts';

export const CLASSES = '/apis/storage.k8s.io/v1/storageclasses';
const WAS_DEFAULT_CLASS = 'kube-teardown.test/was-default-class';
const DEFAULT_MARKS = [IS_DEFAULT_CLASS, 'storageclass.beta.kubernetes.io/is-default-class'];

/** It is the default again once the other has gone, unless it was the user who made it cease to be. */
export async function keepOneDefault(write: Write, classes: V1StorageClass[]): Promise<void> {
  const ours = classes.find((each) => each.metadata?.name === STANDARD_CLASS && each.provisioner === PROVISIONER);
  if (!ours) return;
  const { resourceVersion, annotations: now = {} } = ours.metadata!;
  const annotate = (annotations: object) =>
    write('PATCH', `${CLASSES}/${STANDARD_CLASS}`, { metadata: { resourceVersion, annotations } });
  const hasRival = classes.some((each) => each !== ours && isDefault(each));
  if (hasRival && isDefault(ours)) await annotate({ [IS_DEFAULT_CLASS]: 'false', [WAS_DEFAULT_CLASS]: 'true' });
  if (!hasRival && now[WAS_DEFAULT_CLASS]) await annotate({ [IS_DEFAULT_CLASS]: 'true', [WAS_DEFAULT_CLASS]: null });
}

const isDefault = ({ metadata }: V1StorageClass) =>
  DEFAULT_MARKS.some((key) => metadata?.annotations?.[key] === 'true');
