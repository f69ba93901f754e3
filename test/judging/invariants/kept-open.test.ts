import { assertClause, assertHolds, assertInconclusive, assertViolates } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('nothing-outlives-pod: what is kept open');
const ID = 'nothing-outlives-pod';

for (const [what, collection, allowed] of [
  ['descriptor', 120, 250],
  ['terminal', 30, 40],
] as const) {
  const keep = (h: History, seconds: number) => {
    const pod = h.running();
    if (what === 'descriptor') pod.delete().finish();
    pod.holds(what);
    return h.wait(seconds);
  };

  test(`a ${what} is closed within ${allowed} s`, () => {
    assertClause(ID, what, { holds: [allowed], breaks: [allowed + 1] }, keep);
  });

  test(`a scenario waits for a ${what} only once it has outlasted a collection, and a watch at once`, () => {
    assertHolds(keep(new History(), collection - 1));
    assertInconclusive(keep(new History(), collection + 1), /kept open/);
    assertInconclusive(keep(new History({ begin: { catchAll: true } }), 1), /kept open/);
  });
}

test('what is noticed a little after the last of a pod has gone is still given its name', () => {
  const h = new History();
  const pod = h.running().delete().finish();
  const sandbox = { kind: 'holding', what: 'sandbox', id: pod.idOf('sandbox'), pod: pod.uid };
  pod.node.report(sandbox);
  h.wait(55);
  pod.node.report({ ...sandbox, gone: true });
  h.wait(10);
  pod.holds('descriptor');
  assertViolates(h.wait(251), ID, 'descriptor', /removed of pod\/[\w-]+\/[\w-]+:/);
});

test("an exec's helper ends within 30 s of its container, on either runtime", () => {
  for (const runtime of ['containerd://2.1.3', 'cri-o://1.34.3']) {
    assertClause(ID, 'shim', { holds: [30], breaks: [31] }, (h, seconds) => {
      Object.assign(h.events[0]!, { runtime });
      const pod = h.running().delete().finish();
      pod.node.report({ kind: 'holding', what: 'shim', id: pod.idOf('main'), pod: pod.uid });
      h.wait(seconds);
    });
  }
});

test.run();
