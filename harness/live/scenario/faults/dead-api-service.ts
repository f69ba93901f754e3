import { NOT_FOUND, send } from '../script/send.ts';
import { lasting } from './definition.ts';

const GROUP = 'dead.kube-teardown.test';
const name = `v1.${GROUP}`;
const spec = {
  group: GROUP,
  version: 'v1',
  groupPriorityMinimum: 100,
  versionPriority: 100,
  service: { namespace: 'default', name: 'never-made' },
  insecureSkipTLSVerify: true,
};

export const registerDeadApiService = lasting({
  summary: 'Registers an aggregated API whose service does not exist.',
  recordedAs: 'dead-apiservice',
  reach: 'control-plane',
  parameters: [],
  plan(script) {
    const { api, cluster } = script.observed;
    const detail = `register the APIService ${name}, which has no endpoints`;
    return {
      node: cluster.controlPlane,
      detail,
      act: () => script.send(detail, () => api.registration.createAPIService({ body: { metadata: { name }, spec } })),
      confirm: () =>
        script.send(`see ${name} unavailable`, async () => {
          const { status } = await api.registration.readAPIService({ name });
          if (status?.conditions?.[0]?.status !== 'False') throw new Error('it is not marked unavailable');
        }),
    };
  },
  heal: ({ observed: { api, broken: signal } }) =>
    send('remove the APIService', () => api.registration.deleteAPIService({ name }), { signal, expected: [NOT_FOUND] }),
});
