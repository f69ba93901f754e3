import { scenario } from '../../../harness/index.ts';

/** For each flaw, the call whose first answer is lost, so that the kubelet makes it again. */
const FLAWS = {
  'unstage-leaves-mount': 'NodeStageVolume',
  'unpublish-only-once': 'NodeUnpublishVolume',
  'unpublish-leaves-target': 'NodeUnpublishVolume',
  'publish-mounts-again': 'NodePublishVolume',
};

export default scenario({
  id: 'planted/driver-flaws',
  title: 'A pod comes and goes with each flawed volume, and the driver crashes in between',
  workers: 1,
  async run({ workers: [node], volumes, pods, faults }) {
    const start = async ([flaw, method]: [string, string]) => {
      const volume = await volumes.csi({ parameters: { flaw } });
      const action = { do: 'answer', code: 'DeadlineExceeded' } as const;
      await faults.catchCalls(node, { methods: [method], volume, when: 'after', action, times: 1 });
      return pods.start({ on: node, volume });
    };
    const writers = await Promise.all(Object.entries(FLAWS).map(start));
    await faults.killDriver(node);
    await Promise.all(writers.map((writer) => writer.delete()));
    await Promise.all(writers.map((writer) => writer.settled()));
  },
});
