import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('volume-keeps-data');

test("the next pod finds the first pod's line, in the same folder of the same volume", () => {
  const holds = [
    (old) => ({ first: old.uid }),
    () => ({ first: undefined }),
    () => ({ root: '/elsewhere' }),
    () => ({ writers: ['a-pod-of-an-earlier-volume'] }),
    (_, volume) => volume.update({ uid: 'made-again' }),
  ];
  assertClause('volume-keeps-data', 'lost', { holds, breaks: [() => {}] }, (h, change) => {
    const volume = h.volume();
    const write = ({ uid }, more) =>
      h.worker.report({ kind: 'ledger', device: volume.device, root: '/', writers: [uid], first: uid, ...more });
    const old = h.running({ volume, name: 'old' });
    write(old);
    old.delete().finish();
    write(h.wait(1).running({ volume, name: 'new' }), change(old, volume));
  });
});

test('a clean-up that fails only at a mount point has emptied the volume there', () => {
  const folder = '/var/lib/kubelet/pods/uid';
  const nested = `${folder}/volumes/kubernetes.io~empty-dir/outer/data`;
  const holds = [
    { path: `${folder}/volume-subpaths/data/main/0` },
    { call: 'remove' },
    { isOfVolume: false },
    { block: true },
  ];
  assertClause(
    'volume-keeps-data',
    'erased',
    { holds, breaks: [{}] },
    (h, { path = nested, call = 'unlinkat', isOfVolume = true, block }) => {
      const volume = h.volume({ block });
      h.running({ volume, uid: 'uid' });
      h.worker.report({
        kind: 'mount',
        id: 'nested',
        path,
        device: isOfVolume ? volume.device : '0:99',
        root: '/',
        fs: 'ext4',
      });
      h.worker.log(`UnmountVolume.TearDown failed: ${call} ${path}: device or resource busy`);
    },
  );
});

test.run();
