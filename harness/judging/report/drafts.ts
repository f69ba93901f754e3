// Draft bug reports, under the headings of kubernetes/kubernetes' own template, for what a sweep found that is not listed.
import { FAULTS, isDeletedAt, parseCell, stepLabel, type Cell } from '../grid/cell.ts';
import type { Finding } from '../grid/findings.ts';
import type { Grid } from '../grid/grid.ts';
import { planOf } from '../grid/plan/plan.ts';
import { sourceOf, titleOf } from '../grid/plan/source.ts';
import { PLAN_WORKLOADS } from '../grid/plan/workloads.ts';
import { WORKLOADS } from '../grid/workloads.ts';
import { INVARIANTS } from '../invariants/all.ts';
import { fenced, markdown } from './markdown.ts';
import { plainLine } from './plain-text.ts';
import { blameLine, findingOf, offset, shortNode } from './wording.ts';

/** The name and text of a file for each finding that was repeated and is not a known issue of its release. */
export const draftsFor = (grids: Grid[]): { name: string; text: string }[] =>
  grids.flatMap(({ kubernetes, findings }) =>
    findings
      .filter(({ repeated, sightings }) => repeated && sightings[0]!.violation.class === 'violated')
      .map((finding) => ({
        name: `${`${kubernetes}-${finding.id}`.replace(/[^\w.-]/g, '_')}.md`,
        text: draft(finding),
      })),
  );

function draft({ sightings, cells }: Finding): string {
  const { result, violation } = sightings[0]!;
  const related = result.violations.filter(({ mechanism }) => mechanism === violation.mechanism);
  const { cause, steps } = reproductionOf(result.scenario);
  const timeline = related
    .at(-1)!
    .timeline.map(
      ({ seconds, where, text }) => `${offset(seconds).padStart(7)}  ${shortNode(where).padEnd(8)}  ${text}`,
    );
  const blocks = [
    `# \`${violation.invariant}\` is broken by ${cause}`,
    'A draft by kube-teardown. Search for an existing report, and read the timeline, before you file it.',
    '## What happened?',
    fenced([...related.map(findingOf), '', ...timeline].map(plainLine).join('\n')),
    ...(violation.blame?.side === 'driver'
      ? [`File this with the driver, and not with Kubernetes: ${markdown(blameLine(violation)!)}.`]
      : []),
    '## What did you expect to happen?',
    [...new Set(related.map(({ invariant }) => `- ${INVARIANTS[invariant].promise}`))].join('\n'),
    '## How can we reproduce it?',
    steps,
    fenced(plainLine(result.again)),
    `It was seen ${sightings.length} times, in:`,
    cells.map((id) => `- \`${id}\``).join('\n'),
    '## Kubernetes version',
    fenced(plainLine(`${result.kubernetes}, with ${result.runtime}, on kind`)),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function reproductionOf(id: string): { cause: string; steps: string } {
  const plan = planOf(id);
  if (plan) {
    const cause = (plan.faults.length > 0 ? plan.faults : [plan.ending])
      .map(({ action }) => `\`${action}\``)
      .join(' and ');
    const opening = `Create ${PLAN_WORKLOADS[plan.workload].summary}. ${titleOf(plan)}. As a scenario:`;
    return { cause, steps: `${opening}\n\n${fenced(sourceOf(plan, { id: 'draft/plan' }).trimEnd())}` };
  }
  const cell = parseCell(id);
  const steps = stepsOf(cell).map((step, index) => `${index + 1}. ${step}`);
  return { cause: `\`${cell.fault}\` ${stepLabel(cell.step)}`, steps: steps.join('\n') };
}

function stepsOf(cell: Cell): string[] {
  const { summary, pods, deletedWhileStarting } = WORKLOADS[cell.workload];
  const { method, when, second } = cell.step;
  const successor = `Create a pod with the same volume on ${cell.successor === 'same-node' ? 'the same' : 'another'} node.`;
  const deletion = pods > 1 ? 'Once they run, delete one after the other.' : 'Once it runs, delete it.';
  const hold = `Hold the ${second ? 'second' : 'first'} ${method} call, ${when} it takes effect.`;
  const fault = [`While it is held, ${FAULTS[cell.fault]}.`, 'Let the call go on.'];
  if (!isDeletedAt(cell))
    return [`Create ${summary}.`, hold, ...fault, ...(cell.fault === 'force-delete' ? [] : [deletion]), successor];
  const opening = deletedWhileStarting ? [hold, 'Delete the pod.'] : [deletion, hold];
  return [`Create ${summary}.`, ...opening, successor, ...fault];
}
