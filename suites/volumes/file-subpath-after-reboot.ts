import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/file-subpath-after-reboot',
  title: "A pod's folder is removed after a reboot, although one of its subPaths was a file",
  references: [
    'https://github.com/kubernetes/kubernetes/issues/106942',
    'https://github.com/kubernetes/kubernetes/issues/123052',
  ],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 180,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({
      on: node,
      grace: 1,
      // A hostPath has no folder in the pod's, so no unmount of the volume takes the subPath with it.
      edit(spec) {
        spec.volumes = [{ name: 'host', hostPath: { path: '/usr/lib' } }];
        spec.containers[0]!.volumeMounts = [
          { name: 'host', mountPath: '/file', subPath: 'os-release', readOnly: true },
        ];
      },
    });
    const outage = await faults.stopKubelet(node);
    await pod.forceDelete();
    await faults.loseMounts(node, pod);
    await outage.heal();
    await pod.folderRemoved();
  },
});
