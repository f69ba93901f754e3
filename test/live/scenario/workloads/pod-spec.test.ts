import assert from 'node:assert/strict';
import { podSpec, type PodShape } from '../../../../harness/live/scenario/workloads/pod-spec.ts';
import { suite } from '../../../support/test.ts';

const test = suite("a pod's shape");
const specOf = (shape: PodShape) => podSpec(shape, 'image', []);

test('a plain pod has no probes, resources, hooks or volumes', () => {
  const { volumes, containers } = JSON.parse(JSON.stringify(specOf({}))) as ReturnType<typeof specOf>;
  assert.equal(volumes, undefined);
  assert.deepEqual(containers.map(Object.keys), [['name', 'image', 'imagePullPolicy', 'command', 'env']]);
});

test('each container has its own behaviour and hook', () => {
  const { containers } = specOf({ behaviour: 'stubborn', others: [{ preStop: 20 }, { preStop: 'brief' }] });
  assert.deepEqual(
    containers.map(({ name, command, lifecycle }) => [
      name,
      /trap '(.*)'/.exec(command![2]!)![1],
      lifecycle?.preStop?.exec?.command?.[1],
    ]),
    [
      ['main', '', undefined],
      ['main-2', 'exit 0', '20'],
      ['main-3', 'exit 0', '1'],
    ],
  );
});

test('what a container exceeds is limited, beside its other limits', () => {
  const [main] = specOf({ exceeds: 'memory', limits: { cpu: '1' } }).containers;
  assert.deepEqual(main!.resources?.limits, { memory: '32Mi', cpu: '1' });
});

test('a probe that fails once has a volume to remember that in, whichever container has it', () => {
  const { volumes, containers } = specOf({ others: [{ liveness: { result: 'fails-once', grace: 5 } }] });
  assert.deepEqual(
    containers.map(({ volumeMounts }) => volumeMounts?.[0]?.name),
    [undefined, volumes![0]!.name],
  );
  assert.equal(containers[1]!.livenessProbe?.terminationGracePeriodSeconds, 5);
});

test.run();
