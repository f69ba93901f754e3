import { type Result, VERDICTS } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import { type Matrix, matrixOf } from '../matrix.ts';
import { counted } from '../wording.ts';
import type { Anchors } from './anchors.ts';

/** With more, each verdict names its own release, as it does on a narrow screen. */
const MAX_COLUMNS = 6;

type Row = Matrix['rows'][number];

const ranksOf = ({ cells }: Row) => [...new Set(cells.flat().map(({ verdict }) => VERDICTS.indexOf(verdict)))];
const worstOf = (row: Row) => Math.min(...ranksOf(row));

/** Scenarios by releases, worst first and then those that differ. One attempt on one release needs no table. */
export function comparison(results: Result[], anchors: Anchors): Markup | false {
  const { versions, rows, compares } = matrixOf(results);
  const sorted = rows.toSorted((a, b) => worstOf(a) - worstOf(b) || ranksOf(b).length - ranksOf(a).length);
  const notable = sorted.filter((row) => worstOf(row) < VERDICTS.indexOf('passed'));
  const quiet = sorted.slice(notable.length);

  function rowOf({ scenario, cells }: Row) {
    const columns = cells.map((cell, index) => {
      const links = cell.map(
        ({ verdict, text, first }) => markup`<a class="badge ${verdict}" href="#${anchors.get(first)}">${text}</a> `,
      );
      return cell.length > 0
        ? markup`<td data-release="${versions[index]}">${links}</td>`
        : markup`<td class="absent faint">not run</td>`;
    });
    return markup`<tr><th scope="row">${scenario}</th>${columns}</tr>`;
  }
  const table = (shown: Row[]) => markup`<table>
    <thead><tr><th scope="col">Scenario</th>${versions.map((version) => markup`<th scope="col">${version}</th>`)}</tr></thead>
    <tbody>${shown.map(rowOf)}</tbody>
  </table>`;
  return (
    compares &&
    markup`<section class="comparison${versions.length > MAX_COLUMNS && ' stacked'}">
      <h2>By ${versions.length > 1 ? 'release' : 'attempt'}</h2>
      <div class="card">
        ${notable.length > 0 && table(notable)}
        ${quiet.length > 0 && markup`<details><summary>${counted(quiet.length, 'scenario')} passed or skipped on every try</summary>${table(quiet)}</details>`}
      </div>
    </section>`
  );
}
