import assert from 'node:assert/strict';
import { globalFoldersOf, parsePodPath } from '../../../harness/judging/kubernetes/kubelet-paths.ts';
import { suite } from '../../support/test.ts';

const test = suite('kubernetes/kubelet-paths');

const CSI = 'plugins/kubernetes.io/csi/volumeDevices';

const PATHS: [string, object?][] = [
  ['pods/uid/volumes/kubernetes.io~csi/data/mount', { primary: true, inline: false }],
  ['pods/uid/volumes/kubernetes.io~secret/data', { primary: true, inline: true }],
  ['pods/uid/volumes/example.com~secret-store/data', { primary: true, inline: false }],
  ['pods/uid/volume-subpaths/data/main/0', { primary: false, inline: false }],
  [`${CSI}/publish/data/uid`, { primary: true, inline: false }],
  [`${CSI}/data/dev/uid`, { primary: false, inline: false }],
  ['plugins/kubernetes.io~local-volume/volumeDevices/data/uid', { primary: false, inline: false }],
  [`${CSI}/publish/data/uid/below`],
  [`${CSI}/data/dev/uid/below`],
  [`${CSI}/staging/data`],
];

for (const [path, kind] of PATHS) {
  test(`${path} is ${kind ? "a pod's" : "no pod's"}`, () => {
    assert.deepEqual(parsePodPath(`/var/lib/kubelet/${path}`), kind && { pod: 'uid', volume: 'data', ...kind });
  });
}

test("a volume's global folders follow from its unique name, if that is of a known scheme", () => {
  const foldersOf = (uniqueName) => globalFoldersOf({ name: 'data', uniqueName });
  assert.deepEqual(foldersOf('kubernetes.io/fc/[aa bb cc]:12'), [
    '/plugins/kubernetes.io/fc/aa-bb-cc-lun-12/',
    '/plugins/kubernetes.io/fc/volumeDevices/aa-bb-cc-lun-12/',
  ]);
  for (const name of [
    undefined,
    'kubernetes.io/nfs/data',
    'kubernetes.io/fc/[aa]:x',
    'x/kubernetes.io/fc/[aa]',
    'x/kubernetes.io/csi/a^b',
  ])
    assert.deepEqual(foldersOf(name), [], name);
});

test.run();
