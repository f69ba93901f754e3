import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/stage-times-out',
  title: 'A stage that mounts but times out is not taken to have worked, and is undone',
  references: [
    'https://github.com/kubernetes/kubernetes/issues/88759',
    'https://github.com/kubernetes/kubernetes/issues/82190',
  ],
  needs: ['attach', 'stage'],
  workers: 1,
  usualSeconds: 25,
  async run({ workers: [node], volumes, pods, faults, witness }) {
    const volume = await volumes.csi();
    const stage = await faults.catchCalls(node, {
      methods: ['NodeStageVolume'],
      volume,
      when: 'after',
      action: { do: 'answer', code: 'DeadlineExceeded' },
    });
    const writer = await pods.create({ on: node, volume });
    await stage.caught();
    await writer.delete();
    await writer.settled();
    await witness('the volume is detached', () => volume.state.placements.get(node.name)?.detached !== undefined);
  },
});
