// Made-up results of a sweep.
import { cellId, LANDED } from '../../../harness/judging/grid/cell.ts';
import { cellsOf } from '../../../harness/judging/grid/steps.ts';
import { result, violation } from '../report/samples.ts';

export const UNSTAGE = 'sweep/block/before-node-unstage-volume';

export const recorded = result({
  scenario: 'sweep/block/undisturbed',
  cells: cellsOf('block', [{ method: 'NodeUnstageVolume', when: 'before', second: false }]).map(cellId),
});

export const cell = (fault: string, fields = {}) =>
  result({
    scenario: `${UNSTAGE}/${fault}/other-node`,
    run: `${fault}-${JSON.stringify(fields).length}`,
    again: `kube-teardown run ${UNSTAGE}/${fault}/other-node --k8s 1.34.3`,
    witnesses: [{ what: LANDED, seen: true }],
    ...fields,
  });

export const KNOWN = { verdict: 'known', violations: [violation()] };
export const UNNAMED = {
  verdict: 'violated',
  violations: [violation({ class: 'violated', mechanism: undefined, upstream: undefined })],
};
