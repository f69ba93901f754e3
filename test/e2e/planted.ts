// Scenarios that break a promise themselves, to show on a real cluster that the invariants can fire.
import { scenario } from '../../harness/index.ts';

export default [
  scenario({
    id: 'planted/stray-mount',
    title: "The device is mounted on a second node behind Kubernetes' back",
    workers: 2,
    disturbs: 0,
    async run({ workers: [first, second], volumes, pods, faults }) {
      const volume = await volumes.fibreChannel();
      await pods.start({ on: first, volume });
      await faults.mountBehindKubernetes(second, volume);
      // Starting another pod gives the double mount time to be seen, and tries the CSI driver.
      await pods.start({ on: second, volume: await volumes.csi() });
    },
  }),
  scenario({
    id: 'planted/finalizer',
    title: 'A finalizer is left on a deleted pod',
    workers: 1,
    disturbs: 0,
    async run({ pods }) {
      const pod = await pods.start({ finalizer: true });
      await pod.delete();
      await pod.settled();
    },
  }),
];
