import { FAULT_NAMES, FAULTS } from '../../grid/cell.ts';
import type { Grid, Square, SquareState } from '../../grid/grid.ts';
import { cellsAmong, coverageOf, squaresOf } from '../coverage.ts';
import { headlineOf, legendOf, meaningOf } from '../grid-wording.ts';
import { type Markup, markup } from '../markup.ts';
import type { Anchors } from './anchors.ts';

/** Each state has a shape of its own, as well as a colour. */
const SIGNS: Record<SquareState, string> = {
  violated: '✗',
  inconclusive: '?',
  'did-not-land': '○',
  known: 'K',
  'by-design': 'D',
  passed: '✓',
  skipped: 'S',
  'not-run': '',
  'breaks-contract': '⊘',
  'no-use': '–',
};

export function gridSection(grid: Grid, anchors: Anchors): Markup | false {
  if (grid.rows.length === 0 && grid.findings.length === 0) return false;
  const { covered, cells } = coverageOf(grid.rows);
  const legend = legendOf(grid).map(
    ({ state, text }) => markup`<li><span class="square ${state}">${SIGNS[state]}</span> ${text}</li>`,
  );
  const findings = grid.findings.map((finding) => {
    const { result, violation } = finding.sightings[0]!;
    return markup`<li><a href="#${anchors.get(result)}">${headlineOf(finding)}</a> <span class="faint">${violation.message}</span></li>`;
  });
  const workloads = [...new Set(grid.rows.map(({ workload }) => workload))];
  return markup`<section class="sweep">
    <h2>Sweep of ${grid.kubernetes} ${cells > 0 && markup`<span class="faint">${covered} of ${cells} cells covered</span>`}</h2>
    <div class="card">
      <div class="overview">
        ${cells > 0 && markup`${coverageBar(grid.rows)}<ul class="legend">${legend}</ul>`}
        ${findings.length > 0 && markup`<ol aria-label="Findings, by their numbers in the grid">${findings}</ol>`}
      </div>
      ${workloads.map((name) =>
        workloadTable(
          name,
          grid.rows.filter(({ workload }) => workload === name),
          anchors,
        ),
      )}
    </div>
  </section>`;
}

function coverageBar(rows: Grid['rows']) {
  const cells = cellsAmong(squaresOf(rows));
  const parts = Object.keys(SIGNS).map((state) => {
    const count = cells.filter((cell) => cell.state === state).length;
    return count > 0 && markup`<i class="${state}" style="flex:${count}"></i>`;
  });
  return markup`<span class="coverage" aria-hidden="true">${parts}</span>`;
}

/** It starts closed if none of its cells was run. */
function workloadTable(name: string, rows: Grid['rows'], anchors: Anchors) {
  const { covered, cells } = coverageOf(rows);
  const heads = FAULT_NAMES.map(
    (fault) => markup`<th scope="col" title="${FAULTS[fault]}"><span>${fault.replace('-', ' ')}</span></th>`,
  );
  const body = rows.map(
    ({ step, squares }) =>
      markup`<tr><th scope="row">${step}</th>${squares.map((each) => markup`<td>${square(each, anchors)}</td>`)}</tr>`,
  );
  return markup`<details class="workload"${squaresOf(rows).some(({ result }) => result) && markup` open`}>
    <summary><b>${name}</b> <span class="faint">${covered} of ${cells}</span> ${coverageBar(rows)}</summary>
    <table class="grid"><thead><tr><th scope="col">While this call is held</th>${heads}</tr></thead><tbody>${body}</tbody></table>
  </details>`;
}

function square(each: Square, anchors: Anchors) {
  const { id, state, result, findings } = each;
  const title = `${id}: ${meaningOf(each)}`;
  const sign = markup`${SIGNS[state]}${findings.length > 0 && markup`<small>${findings.join(',')}</small>`}`;
  return result
    ? markup`<a class="square ${state}" href="#${anchors.get(result)}" title="${title}" aria-label="${title}">${sign}</a>`
    : markup`<span class="square ${state}" title="${title}">${sign}</span>`;
}
