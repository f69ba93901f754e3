import { FAULT_NAMES } from '../../../grid/cell.ts';

export const GRID = `
.overview { display: grid; gap: 12px; padding: 16px }
.overview .legend { gap: 6px 20px; color: var(--text); font-size: 13px }
.overview ol { margin: 0; padding-left: 24px }
.coverage { display: flex; gap: 1px; height: 12px; border-radius: 6px; overflow: clip }
.coverage i { min-width: 3px; background: var(--tone, var(--rule)) }
.workload { border-top: 1px solid var(--rule) }
.workload summary { position: relative; padding: 9px 16px }
.workload .coverage { position: absolute; inset: 17px 16px auto auto; width: min(200px, 22%); height: 7px }
.grid { width: calc(100% - 32px); margin: 0 16px 14px; table-layout: fixed; font-size: 13px }
.grid th { font-weight: 400; text-align: left }
.grid thead th { padding: 0 4px 4px 0; color: var(--faint); font-size: 12px; line-height: 1.25; vertical-align: bottom }
.grid thead th:first-child { width: 28% }
.grid thead th + th { text-align: center }
.grid td { padding: 2px }
.grid tbody tr:hover { background: var(--inset) }
.square { display: flex; flex: none; gap: 3px; justify-content: center; align-items: center; min-width: 26px; height: 28px; border-radius: 5px;
  background: var(--tone); color: var(--card); font-size: 16px; font-weight: 700; text-decoration: none; white-space: nowrap; overflow: clip }
.square small { font-size: 12px }
a.square:hover { outline: 2px solid var(--text) }
.square:is(.passed, .skipped, .did-not-land) { background: color-mix(in srgb, var(--tone) 15%, var(--card)); color: var(--tone) }
.square.not-run { border: 1.5px dashed color-mix(in srgb, var(--faint) 60%, transparent) }
.square:is(.breaks-contract, .no-use) { color: var(--faint); font-weight: 400 }
@media (width < 720px) {
  .grid, .grid :is(thead, tbody) { display: block }
  .grid { width: auto; margin-inline: 10px }
  .grid tr { display: grid; grid-template-columns: repeat(${FAULT_NAMES.length}, minmax(0, 1fr)) }
  .grid tr > :first-child { grid-column: 1 / -1; width: auto !important; padding-top: 4px }
  .grid thead tr > :first-child { display: none }
  .grid thead { position: sticky; top: 0; background: var(--card) }
  .grid thead span { writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap }
  .grid thead th + th { align-self: end }
}
`;
