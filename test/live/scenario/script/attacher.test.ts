import assert from 'node:assert/strict';
import { Attacher } from '../../../../harness/live/scenario/script/attacher.ts';
import { suite } from '../../../support/test.ts';

const test = suite('the attacher');

test('refuses the rules that a node would', () => {
  const attacher = new Attacher({} as never);
  const rule = { id: 'rule', methods: ['ControllerPublishVolume'], when: 'before', action: { do: 'hold' } } as const;
  assert.throws(() => attacher.arm('worker', { ...rule, times: 1.5 }), /times must be a whole number from 1, not 1.5/);
  assert.throws(() => attacher.arm('worker', { ...rule, action: { do: 'delay', ms: 2 ** 31 } }), /a delay must be/);
});

test.run();
