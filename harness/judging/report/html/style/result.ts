// A result's line, and what opens under it.
export const RESULT = `
.result { scroll-margin-top: 12px }
.result:not([hidden]) ~ .result { border-top: 1px solid var(--rule) }
.result > summary { display: grid; grid-template-columns: 10px max-content minmax(0, 1fr) max-content; gap: 0 12px; align-items: baseline;
  padding: 8px 16px; border-radius: 9px; outline-offset: -2px }
.result > summary:hover { background: color-mix(in srgb, var(--inset) 60%, transparent) }
.result > summary::before { content: ''; width: 7px; height: 7px; border: solid var(--faint); border-width: 0 1.5px 1.5px 0; rotate: -45deg; translate: 0 -2px }
.result[open] > summary::before { rotate: 45deg }
.why { grid-column: 3 / -1; color: var(--faint); font-size: 13px }
.result[open] .why { display: none }
.body { display: grid; grid-template-columns: minmax(0, 1fr); gap: 24px; padding: 8px clamp(10px, 2vw, 24px) 28px }
.about { display: grid; grid-template-columns: 84px minmax(0, 1fr); gap: 3px 8px; align-items: baseline; font-size: 14px }
.about dt { color: var(--faint); font-size: 13px }
.promise { font-weight: 600 }
.command { padding: 2px 6px; border-radius: 5px; background: var(--inset); line-height: 1.7; user-select: all; box-decoration-break: clone }
.findings { display: grid; grid-template-columns: minmax(0, 1fr); gap: 20px }
.finding { padding-left: 14px; border-left: 3px solid var(--tone) }
.finding h4 { margin: 4px 0 }
.invariant { margin: 0 4px; color: var(--tone); font-weight: 700 }
.steps { margin: 6px 0 8px; font: 13px/1.6 var(--mono) }
.steps td { padding: 0 16px 0 0; vertical-align: top }
.steps td:not(:last-child) { color: var(--faint); white-space: nowrap }
.steps td:first-child { text-align: right }

.body .proof { display: grid; grid-template-columns: minmax(0, 1fr); gap: 20px; font-size: 13px }
.proof > div { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)); gap: 16px 32px }
.proof > div > details { grid-column: 1 / -1 }
.proof summary h4 { display: inline }
.proof :is(ul, table, .checked + details) { margin-top: 6px }
.witnesses li { display: flex; gap: 10px; padding: 1px 0 }
.witnesses li > :first-child, .checked td:first-child { color: var(--tone); font-weight: 600; white-space: nowrap }
.checked { width: 100% }
.checked :is(th, td) { padding: 3px 12px 3px 0; font-weight: 400; text-align: left; vertical-align: baseline }
.checked tr > :last-child { padding-right: 0; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.checked tbody tr { border-top: 1px solid var(--rule) }
.checked thead th, .checked th span { color: var(--faint) }
.checked th code { display: inline-block; min-width: 32ch; font-size: 12px; font-weight: 600 }

.tiles { display: flex; flex-wrap: wrap; gap: 8px; margin-top: 8px }
.tiles li { min-width: 96px; padding: 7px 14px; border-radius: 8px; background: var(--inset); color: var(--faint); font-size: 13px }
.tiles b { display: block; color: var(--text); font-size: 20px; line-height: 1.3 }
.kinds { display: flex; flex-wrap: wrap; gap: 4px 6px; margin-top: 8px }

.filters { display: flex; flex-wrap: wrap; gap: 4px 12px; align-items: center; margin: 8px 0; font-size: 13px }
.filters input[type=search] { flex: 0 1 320px }
.entries ol { position: relative; max-height: 380px; margin: 0; padding: 6px 0; overflow: auto; border: 1px solid var(--rule);
  border-radius: 6px; font: 12px/1.6 var(--mono) }
.entries li { display: grid; grid-template-columns: minmax(10ch, max-content) 14ch 11ch minmax(30ch, 1fr); gap: 8px; padding: 0 10px }
.faults li[data-t] { grid-template-columns: 13ch 14ch 24ch minmax(30ch, 1fr); content-visibility: auto; contain-intrinsic-block-size: auto 1lh }
.entries i, .entries [data-kind=log] { color: var(--faint); font-style: normal }
.entries [data-kind=violation], .entries [data-kind=violation] i { color: var(--red); font-weight: 700 }
.entries .chosen { background: color-mix(in srgb, var(--blue) 16%, transparent) }

@media (width < 720px) {
  .result > summary { grid-template-columns: 10px max-content minmax(0, 1fr); gap: 2px 8px; padding-inline: 12px }
  .result > summary .facts { grid-area: 1 / 3; text-align: right }
  .result > summary :is(h3, .why) { grid-column: 2 / -1 }
  .about { grid-template-columns: 72px minmax(0, 1fr) }
  .checked th code { display: block; min-width: 0 }
  .steps { font-size: 12px }
  .steps td { padding-right: 8px }
  .entries ol li[data-t] { display: block; padding-block: 2px }
  .entries li span { display: block }
}
`;
