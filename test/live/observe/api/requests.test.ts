import assert from 'node:assert/strict';
import { toAmounts, toRequests } from '../../../../harness/live/observe/api/requests.ts';
import { suite } from '../../../support/test.ts';

const test = suite('requests');

test('quantities are read in every spelling, and what is none counts for nothing', () => {
  assert.deepEqual(toAmounts({ cpu: '1500m', memory: '2Ki', 'ephemeral-storage': '1e3', pods: '1k', gpu: '1' }), {
    cpu: 1.5,
    memory: 2048,
    'ephemeral-storage': 1000,
    pods: 1000,
  });
  assert.equal(toAmounts({ cpu: 'many', memory: '1.2.3' }), undefined);
});

test('a pod requests its containers and its overhead, and the larger side of a resize', () => {
  const container = (name, cpu) => ({ name, resources: { requests: { cpu } } });
  const spec = { initContainers: [container('a', '1')], containers: [container('b', '2')], overhead: { cpu: '4' } };
  assert.deepEqual(toRequests({ spec }), { cpu: 7 });
  const status = { containerStatuses: [{ name: 'b', allocatedResources: { cpu: '10' } }] };
  assert.deepEqual(toRequests({ spec, status }), { cpu: 15 });
});

test.run();
