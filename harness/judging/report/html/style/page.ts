// Type, the pieces that every part uses, the outcome, the filters and the table of releases.
const STACKED = `
  thead, .absent { display: none }
  tbody tr { display: flex; flex-wrap: wrap; gap: 4px 16px; padding: 8px 14px }
  tbody th { padding: 0 }
  td { padding: 0 }
  td::before { content: attr(data-release) ' '; color: var(--faint); font-size: 13px }`;

export const PAGE = `
* { box-sizing: border-box }
body { --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', monospace;
  max-width: 1280px; margin: 0 auto; padding: 24px clamp(10px, 3vw, 24px) 64px; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', 'Liberation Sans', sans-serif; overflow-wrap: anywhere }
h2 { margin: 28px 0 8px; font-size: 17px; font-weight: 650 }
h2 .faint, h4 .faint { margin-left: 6px }
h3, h4 { margin: 0; font-size: 15px; font-weight: 600 }
p, figure, ul, dl, dd { margin: 0 }
ul { padding: 0; list-style: none }
a { color: var(--blue) }
code { font: 13px var(--mono) }
table { border-collapse: collapse }
button, input { color: inherit; font: inherit }
input[type=search] { min-width: 0; padding: 4px 12px; border: 1px solid var(--rule); border-radius: 6px; background: var(--card) }
:focus-visible { outline: 2px solid var(--blue); outline-offset: 1px }
summary, button:enabled { cursor: pointer }
[hidden] { display: none !important }
.faint { color: var(--faint); font-size: 13px; font-weight: 400 }
.card { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
.notice { padding: 6px 12px; border: 1px solid var(--amber); border-radius: 6px; font-size: 13px }
.badge { display: inline-block; padding: 1px 10px; border-radius: 12px; font-size: 13px; font-weight: 600; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 13%, transparent); text-decoration: none }
a.badge:hover { text-decoration: underline }
.bullets { padding-left: 20px; list-style: disc; white-space: pre-wrap }
.bullets:has(> :only-child) { padding: 0; list-style: none }
.bullets ::marker { color: var(--faint) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; color: var(--faint); font-size: 12px }
.legend li { display: flex; gap: 6px; align-items: center }

.masthead { display: flex; flex-wrap: wrap; gap: 0 24px; justify-content: space-between; align-items: baseline; margin-bottom: 14px }
.masthead b { margin-right: 4px; font-size: 17px }
.outcome { padding: 18px clamp(14px, 3vw, 24px); border-color: color-mix(in srgb, var(--tone) 45%, var(--card));
  background: color-mix(in srgb, var(--tone) 5%, var(--card)) }
.headline { display: flex; flex-wrap: wrap; gap: 4px 16px; align-items: center; margin-bottom: 8px }
h1 { margin: 0; color: var(--tone); font-size: clamp(23px, 4vw, 30px); line-height: 1.2; letter-spacing: -.02em }
.outcome.skipped h1 { color: var(--text) }
.exit { padding: 3px 10px; border: 1px solid var(--rule); border-radius: 6px; background: var(--card) }
.outcome footer { display: flex; flex-wrap: wrap; gap: 4px 24px; margin-top: 14px; padding-top: 10px; border-top: 1px solid var(--rule);
  color: var(--faint); font-size: 13px }
.outcome .proof::first-letter, .sentence::first-letter, .group h2::first-letter { text-transform: uppercase }
.caveat[open] { width: 100% }

search { display: block; margin-top: 16px }
.verdicts { display: grid; grid-template-columns: repeat(auto-fit, minmax(165px, 1fr)); gap: 8px }
.verdicts button { display: flex; flex-direction: column; gap: 2px; padding: 9px 12px; text-align: left }
.verdicts button:hover:enabled { border-color: var(--tone) }
.verdicts [aria-pressed=true] { border-color: var(--tone); box-shadow: inset 0 0 0 1px var(--tone); background: color-mix(in srgb, var(--tone) 9%, var(--card)) }
.verdicts button:disabled { --tone: var(--faint); background: none }
.count { color: var(--tone); font-weight: 600 }
.count b { margin-right: 2px; font-size: 22px; line-height: 1.2 }
.verdicts small { flex: 1; color: var(--faint); font-size: 12px; line-height: 1.4 }
.verdicts code { color: var(--faint); font-size: 11px }
.search { display: flex; flex-wrap: wrap; gap: 4px 14px; align-items: center; margin-top: 12px }
.search input { flex: 0 1 440px; padding-block: 7px }

.comparison table { width: 100% }
.comparison :is(th, td), .comparison summary { padding: 6px 16px; text-align: left }
.comparison thead th, .comparison summary { color: var(--faint); font-size: 13px }
.comparison tbody th { width: 44%; font-weight: 400 }
.comparison tbody tr, .comparison table + details { border-top: 1px solid var(--rule) }
.comparison.stacked { ${STACKED} }
@media (width < 720px) {
  .comparison.comparison { ${STACKED} }
  .comparison.comparison tbody th { width: 100% }
  .masthead b + .faint { display: none }
  .verdicts { grid-template-columns: 1fr 1fr }
  .verdicts button:disabled { display: none }
}
`;
