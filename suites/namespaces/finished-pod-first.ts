import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'namespaces/finished-pod-first',
  title: 'Deleting a namespace with a finished pod leaves the other pods their grace',
  references: ['https://github.com/kubernetes/kubernetes/issues/100101'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 25,
  async run({ namespace, pods }) {
    // The API server deletes a collection in the order of its names.
    const finished = await pods.create({ name: 'a-finished', behaviour: 'succeeds' });
    const stubborn = await pods.start({ name: 'b-stubborn', behaviour: 'stubborn', grace: 10 });
    await finished.succeeded();
    await namespace.delete();
    await stubborn.terminating();
    await namespace.settled();
  },
});
