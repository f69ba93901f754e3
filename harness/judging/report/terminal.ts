import { stripVTControlCharacters } from 'node:util';
import { FAULT_NAMES } from '../grid/cell.ts';
import { type Grid, gridsOf, outsideGrids } from '../grid/grid.ts';
import type { Result, Step, Violation } from '../judge/results.ts';
import { type Paint, painter, wantsColour } from './colour.ts';
import { anythingRan } from './exit-code.ts';
import { headlineOf, legendOf, markOf, searchSummaryOf } from './grid-wording.ts';
import { type Matrix, matrixOf } from './matrix.ts';
import { plainLine, plainLines } from './plain-text.ts';
import { caveatsOf, proofOf } from './proof.ts';
import {
  blameLine,
  countsOf,
  extentOf,
  findingOf,
  NOTHING_RAN,
  offset,
  reasonsOf,
  shortNode,
  titleOf,
} from './wording.ts';

/** A failed boot gives every scenario the same reason, which may quote a log. */
const WORTH_REPEATING = 100;

/** One line for a pass, and a bug report for anything else. There is no final newline. */
export function formatResult(
  result: Result,
  { colour = wantsColour(process.stdout), after = undefined as Result | undefined } = {},
): string {
  const { verdict, violations, again } = result;
  const paint = painter(colour);
  const took = verdict === 'skipped' ? '' : ` (${extentOf(result)})`;
  const heading = `${paint(verdict, verdict.toUpperCase())}  ${plainLine(titleOf(result))}${took}`;
  if (verdict === 'passed') return heading;
  const reasons = reasonsOf(result).join('\n');
  const isRepeat = reasons.length > WORTH_REPEATING && after && reasons === reasonsOf(after).join('\n');
  return [
    heading,
    ...violations.flatMap((violation, index) =>
      formatViolation(sequelTo(violations[index - 1], violation), result, paint),
    ),
    ...(isRepeat ? ['for the same reason'] : reasonsOf(result)).flatMap(paragraph),
    ...(again && verdict !== 'skipped' ? [`  ${paint('faint', 'again:')}    ${plainLine(again)}`] : []),
  ].join('\n');
}

/** Scripts read the counts from its last line. */
export function formatSummary(
  results: Result[],
  { colour = wantsColour(process.stdout), grids = gridsOf(results), unusedWaivers = [] as string[] } = {},
): string {
  const paint = painter(colour);
  const matrix = matrixOf(outsideGrids(results));
  const counts = countsOf(results).map(({ verdict, count }) => paint(verdict, `${count} ${verdict}`));
  return [
    ...(matrix.compares ? [...formatMatrix(matrix, paint), ''] : []),
    ...grids.flatMap((grid) => [formatGrid(grid, { colour }), '']),
    ...formatProof(results, unusedWaivers),
    ...(counts.length > 0 ? [counts.join(', ')] : []),
    ...(anythingRan(results) ? [] : [NOTHING_RAN]),
  ].join('\n');
}

/** What was excused or not checked, and then one line of how much was judged. */
export function formatProof(results: Result[], unusedWaivers?: string[]): string[] {
  const proof = proofOf(results);
  const lists = caveatsOf(results, unusedWaivers).flatMap(({ title, items }) => [
    `${title}:`,
    ...items.flatMap(paragraph),
    '',
  ]);
  return proof ? [...lists, proof] : lists;
}

/** A sweep's steps by its faults, with the legend and the findings. */
export function formatGrid(grid: Grid, { colour }: { colour: boolean }): string {
  const paint = painter(colour);
  const heading = [0, 1].map((line) => ['', ...FAULT_NAMES.map((fault) => fault.split('-')[line] ?? '')]);
  const rows = grid.rows.flatMap(({ workload, step, squares }, index) => [
    ...(workload === grid.rows[index - 1]?.workload ? [] : [[workload]]),
    [`  ${step}`, ...squares.map((square) => paint(square.result?.verdict ?? 'faint', markOf(square)))],
  ]);
  return [
    `Sweep of ${plainLine(grid.kubernetes)}`,
    ...(rows.length > 0 ? [...columns([...heading, ...rows]), ''] : []),
    ...(grid.search ? [searchSummaryOf(grid.search)] : []),
    ...legendOf(grid).map(({ mark, text }) => `${mark}  ${text}`),
    ...grid.findings.map((finding, index) => `${index + 1}  ${plainLine(headlineOf(finding))}`),
  ].join('\n');
}

/** One cause often breaks several promises in a row. The later finding then carries on where the earlier one stopped. */
function sequelTo(earlier: Violation | undefined, violation: Violation): Violation {
  if (!earlier || earlier.objects[0] !== violation.objects[0]) return violation;
  const isTold = ({ seconds, text }: Step) =>
    earlier.timeline.some((step) => step.seconds === seconds && step.text === text);
  return { ...violation, timeline: violation.timeline.filter((step) => !isTold(step)) };
}

function formatViolation(violation: Violation, { verdict }: Result, paint: Paint) {
  // Beside a new bug, a known one must not look like a second.
  const aside = violation.class === verdict ? '' : ` [${violation.class}]`;
  return [
    ...paragraph(findingOf(violation) + aside),
    ...formatSteps(violation.timeline, paint),
    ...(violation.others ?? []).map((other) => `  ${paint('faint', 'also:')}     ${plainLine(other)}`),
    ...(violation.blame ? [`  ${paint('faint', 'at fault:')} ${plainLine(blameLine(violation)!)}`] : []),
    ...(violation.reason ? [`  ${paint('faint', 'waived:')}   ${plainLine(violation.reason)}`] : []),
    ...(violation.upstream ? [`  ${paint('faint', 'upstream:')} ${plainLine(violation.upstream)}`] : []),
    ...(violation.again ? [`  ${paint('faint', 'replay:')}   ${plainLine(violation.again)}`] : []),
  ];
}

function formatSteps(steps: Step[], paint: Paint) {
  const width = Math.max(...steps.map(({ seconds }) => offset(seconds).length));
  const rows = steps.map(({ seconds, where, text }) => [
    paint('faint', offset(seconds).padStart(width)),
    plainLine(shortNode(where)),
    plainLine(text),
  ]);
  return columns(rows).map((row) => `    ${row}`);
}

function formatMatrix({ versions, rows }: Matrix, paint: Paint) {
  return columns([
    ['scenario', ...versions.map(plainLine)],
    ...rows.map(({ scenario, cells }) => [
      plainLine(scenario),
      ...cells.map((cell) => cell.map(({ verdict, text }) => paint(verdict, text)).join(', ') || '-'),
    ]),
  ]);
}

function paragraph(text: string) {
  return plainLines(text).map((line, index) => `${index === 0 ? '  ' : '    '}${line}`);
}

function columns(rows: string[][]) {
  const widthOf = (cell = '') => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => widthOf(row[column]))));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat(widths[column]! - widthOf(cell)))
      .join('  ')
      .trimEnd(),
  );
}
