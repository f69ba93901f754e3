import { scenario } from '../../harness/index.ts';

const METHODS = [
  'ControllerPublishVolume',
  'NodeStageVolume',
  'NodePublishVolume',
  'NodeUnpublishVolume',
  'NodeUnstageVolume',
  'ControllerUnpublishVolume',
];

export default scenario({
  id: 'volumes/repeated-calls',
  title: 'Each CSI call whose answer is lost is made again, and does no more the second time',
  references: ['https://github.com/container-storage-interface/spec/blob/master/spec.md#timeouts'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 25,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const action = { do: 'answer', code: 'DeadlineExceeded' } as const;
    const losses = [];
    for (const method of METHODS.filter((each) => volume.gets(each)))
      losses.push(await faults.catchCalls(node, { methods: [method], volume, when: 'after', action, times: 1 }));
    const writer = await pods.start({ on: node, volume });
    await writer.delete();
    for (const loss of losses) await loss.caught();
  },
});
