import { ApiObject, CONFIRMED, holdNamespace, watchObjects, write } from '../../support/history-objects.ts';
import { assertClause, assertUnchecked } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';
import { History } from '../../support/history.ts';

const ID = 'namespace-ends-after-pods';
const test = suite(ID);

const CONTROLLER = 'namespace-controller';

test('the controller leaves what a pod relies on until the pod has ended, though a user need not', () => {
  const holds = [{ finishes: true }, { writtenAfter: 1 }, { name: 'kube-root-ca.crt' }];
  assertClause(ID, 'contents-first', { holds, breaks: [{}] }, (h, { finishes, writtenAfter = 0, name = 'it' }) => {
    const map = new ApiObject(watchObjects(h), 'ConfigMap', { name });
    const pod = h.running().delete();
    h.namespace({ terminating: true });
    if (finishes) pod.finish();
    map.vanish();
    write(h.wait(writtenAfter), CONTROLLER, 'deletecollection', 'configmaps', { name: undefined });
    h.wait(CONFIRMED);
  });
});

test('it finalizes a namespace only when that is empty', () => {
  assertClause(
    ID,
    'namespace-first',
    { holds: [{ finishes: true }, { name: 'other' }], breaks: [{}] },
    (h, { finishes, name = 'ns' }) => {
      const pod = watchObjects(h).running().delete();
      if (finishes) pod.finish();
      write(h, CONTROLLER, 'update', 'namespaces', { name });
      h.namespace({ terminating: true, gone: true }).wait(CONFIRMED);
    },
  );
});

test("it says that a finished pod's finalizer holds it", () => {
  assertClause(ID, 'finalizer-unreported', { holds: [{ says: true }, { seconds: 24 }], breaks: [{}] }, holdNamespace);
});

test('it is unchecked if no controller is ever seen to write', () => {
  assertUnchecked(watchObjects(new History()).namespace({ terminating: true, gone: true }), /no controller's writes/);
});

test.run();
