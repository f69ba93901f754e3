import { FAULT_NAMES } from '../../grid/cell.ts';
import type { Grid, Square } from '../../grid/grid.ts';
import type { Result } from '../../judge/results.ts';
import { headlineOf, legendOf, markOf, meaningOf } from '../grid-wording.ts';
import { type Markup, markup } from '../markup.ts';

export function gridSection(grid: Grid, anchors: Map<Result, string>): Markup {
  const square = (each: Square) => {
    const title = `${each.id}: ${meaningOf(each)}`;
    return each.result
      ? markup`<td><a class="badge ${each.result.verdict}" href="#${anchors.get(each.result)}" title="${title}">${markOf(each)}</a></td>`
      : markup`<td class="faint" title="${title}">${markOf(each)}</td>`;
  };
  const rows = grid.rows.map(
    ({ workload, step, squares }) =>
      markup`<tr><th scope="row"><span class="faint">${workload}</span> ${step}</th>${squares.map(square)}</tr>`,
  );
  const findings = grid.findings.map(
    (finding) => markup`<li><a href="#${anchors.get(finding.sightings[0]!.result)}">${headlineOf(finding)}</a></li>`,
  );
  return markup`<h2>Sweep of ${grid.kubernetes}</h2>
    ${findings.length > 0 && markup`<ol>${findings}</ol>`}
    <p class="faint">${legendOf(grid).map(({ mark, text }) => markup`<code>${mark}</code> ${text}<br>`)}</p>
    <div class="card matrix grid"><table>
      <thead><tr><th scope="col">Step</th>${FAULT_NAMES.map((fault) => markup`<th scope="col">${fault}</th>`)}</tr></thead>
      <tbody>${rows}</tbody>
    </table></div>`;
}
