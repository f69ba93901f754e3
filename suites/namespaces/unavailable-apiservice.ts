import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'namespaces/unavailable-apiservice',
  title: 'A namespace goes although an aggregated API is unavailable',
  references: ['https://github.com/kubernetes/kubernetes/issues/75788'],
  tags: ['slow'],
  workers: 1,
  disturbs: 'cluster',
  async run({ namespace, faults }) {
    await namespace.made();
    await faults.registerDeadApiService();
    await namespace.delete();
    await namespace.settled();
  },
});
