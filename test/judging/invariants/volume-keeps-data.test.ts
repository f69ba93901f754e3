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

test.run();
