// Each colour is a light and a dark value. No meaning rests on colour alone: bars and badges carry their text.
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #0e1116); --card: light-dark(#fff, #171b22); --inset: light-dark(#f1f3f6, #20252e);
  --text: light-dark(#1b212b, #e4e8ee); --faint: light-dark(#5a6472, #9aa5b4); --rule: light-dark(#dde1e7, #2f3642);
  --red: light-dark(#c21f2e, #ff8085); --amber: light-dark(#8f5a00, #efb54a); --green: light-dark(#16733a, #5fcf85);
  --blue: light-dark(#1a5fc8, #7db3ff); --violet: light-dark(#7340c4, #bd9cff); --teal: light-dark(#0a6f78, #52ccd4);
  --pink: light-dark(#b42a80, #f78fcd); --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, 'Liberation Mono', monospace;
}
.violated, .error, .line-5 { --tone: var(--red) }
.known, .waived, .ending, .line-1 { --tone: var(--amber) }
.passed, .running, .line-2 { --tone: var(--green) }
.by-design, .mount, .line-0 { --tone: var(--blue) }
.inconclusive, .attached, .line-3 { --tone: var(--violet) }
.process, .line-4 { --tone: var(--teal) }
.fault, .line-6 { --tone: var(--pink) }
.skipped, .waiting, .done, .call, .line-7 { --tone: var(--faint) }
.line-8 { --tone: light-dark(#6b7a00, #c5d65a) } .line-9 { --tone: var(--text) }

* { box-sizing: border-box }
body { max-width: 1280px; margin: 0 auto; padding: 32px 20px 64px; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, 'Segoe UI', 'Liberation Sans', sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px; letter-spacing: -.02em }
h2 { margin: 32px 0 12px; font-size: 18px }
h3, h4 { margin: 0; font-size: 15px; font-weight: 600 }
p, figure { margin: 0 }
a { color: var(--blue) }
code { font: 13px var(--mono) }
table { border-collapse: collapse }
:focus-visible { outline: 2px solid var(--blue); outline-offset: 1px }
summary { cursor: pointer }
[hidden] { display: none !important }
.faint { color: var(--faint); font-size: 13px; font-weight: 400 }
.card { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; margin-bottom: 10px }
.notice { margin-bottom: 12px; padding: 10px 14px; border: 1px solid var(--red); border-radius: 8px; color: var(--red) }
.badge { display: inline-block; padding: 1px 10px; border-radius: 12px; font-size: 13px; font-weight: 600; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 13%, transparent); text-decoration: none }
a.badge:hover { text-decoration: underline }
.counts { display: flex; flex-wrap: wrap; gap: 10px; margin: 18px 0; padding: 0; list-style: none }
.counts li { min-width: 116px; padding: 8px 14px; background: var(--card); border: 1px solid var(--rule); border-radius: 8px;
  color: var(--faint); font-size: 13px }
.counts b { display: block; font-size: 24px; line-height: 1.25; color: var(--tone, var(--text)) }
header .proof { margin-bottom: 18px }

.matrix { overflow-x: auto }
.matrix table { width: 100% }
.matrix th, .matrix td { padding: 7px 16px; text-align: left; white-space: nowrap }
.matrix thead th { color: var(--faint); font-size: 13px }
.matrix tbody tr { border-top: 1px solid var(--rule) }
.matrix tbody th { width: 36%; font-weight: 400 }
.grid th, .grid td { padding: 3px 8px }
.grid thead th { white-space: normal; overflow-wrap: normal }
.grid td, .grid thead th + th { text-align: center }

.result > summary { padding: 10px 16px }
.result > summary h3 { display: inline; margin: 0 6px }
.body { display: grid; grid-template-columns: minmax(0, 1fr); gap: 16px; padding: 16px; border-top: 1px solid var(--rule) }
.reason { white-space: pre-wrap }
.finding { padding-left: 14px; border-left: 3px solid var(--tone) }
.finding h4 code { margin-right: 4px; color: var(--tone); font-weight: 700 }
.steps { margin: 6px 0; font: 13px/1.6 var(--mono) }
.steps td { padding: 0 16px 0 0; vertical-align: top }
.steps td:not(:last-child) { color: var(--faint); white-space: nowrap }
.steps td:first-child { text-align: right }
.checked { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 4px 0; padding: 0; list-style: none }
.witnesses { margin: 0; padding: 0; list-style: none; font-size: 14px }
.witnesses span { color: var(--tone) }
.again code { margin-left: 6px; padding: 4px 8px; border-radius: 5px; background: var(--inset); user-select: all }

.timeline { --labels: min(270px, 38vw); display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px }
.timeline figcaption { display: flex; flex-wrap: wrap; gap: 8px; justify-content: space-between; align-items: center }
.tools button, .filters input[type=search] { margin-left: 4px; padding: 3px 11px; border: 1px solid var(--rule); border-radius: 6px;
  background: var(--inset); color: inherit; font: inherit; font-size: 13px }
.tools button { cursor: pointer }
.viewport { max-height: 85vh; overflow: auto; border: 1px solid var(--rule); border-radius: 6px; scroll-padding: 28px 0 0 var(--labels) }
.canvas { position: relative; width: calc(var(--labels) + (100% - var(--labels)) * var(--zoom, 1)); padding-bottom: 4px }
.row { display: flex; height: 22px; font-size: 12px; line-height: 22px }
.row:hover, .row:hover .label, .row.node, .row.node .label { background: var(--inset) }
.row.node { height: 24px; border-top: 1px solid var(--rule); font-size: 13px; font-weight: 700 }
.label { position: sticky; left: 0; z-index: 3; flex: none; width: var(--labels); padding: 0 8px; background: var(--card);
  border-right: 1px solid var(--rule); overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.label i { display: inline-block; width: 46px; color: var(--faint); font-style: normal; font-size: 11px }
.label b { color: var(--red) }
.track { position: relative; flex: 1; overflow: clip }
.axis { position: sticky; top: 0; z-index: 4; height: 24px; background: var(--card); border-bottom: 1px solid var(--rule) }
.axis span { position: absolute; padding-left: 4px; border-left: 1px solid var(--rule); color: var(--faint); white-space: nowrap }
.bar { position: absolute; top: 3px; height: 16px; min-width: 3px; padding: 0; border: 0; border-radius: 2px; cursor: pointer;
  background: color-mix(in srgb, var(--tone) 27%, var(--card)); box-shadow: inset 2px 0 var(--tone); color: var(--text);
  font: inherit; font-size: 11px; line-height: 16px; text-align: left; text-indent: 6px; white-space: nowrap; overflow: clip }
.bar span { position: sticky; left: var(--labels); display: block; width: max-content; pointer-events: none }
.bar.waiting { background: repeating-linear-gradient(135deg, var(--rule) 0 3px, var(--card) 3px 6px) }
.bar:hover, .bar:focus { z-index: 2; outline: 2px solid var(--text); outline-offset: 0 }
.moment, .flag { z-index: 1; top: 6px; height: 10px; min-width: 10px; margin-left: -5px; rotate: 45deg; font-size: 0; background: var(--tone) }
.marks { position: absolute; inset: 24px 0 0 var(--labels); overflow: clip; pointer-events: none }
.marks div { position: absolute; height: 100%; margin-left: -1px; border-left: 2px solid var(--red) }
.readout { min-height: 20px; color: var(--faint); font-size: 13px }
.events summary { font-size: 14px }
.filters { margin: 8px 0; font-size: 13px }
.filters input[type=search] { width: min(320px, 60%); margin: 0 10px 0 0 }
.events ol { position: relative; max-height: 380px; margin: 0; padding: 6px 0; overflow: auto; border: 1px solid var(--rule);
  border-radius: 6px; font: 12px/1.6 var(--mono) }
.events li { display: grid; grid-template-columns: minmax(9ch, max-content) 14ch 11ch minmax(30ch, 1fr); gap: 8px; padding: 0 10px }
.events i, .events [data-kind=log] { color: var(--faint); font-style: normal }
.events [data-kind=violation], .events [data-kind=violation] i { color: var(--red); font-weight: 700 }
.events .chosen { background: color-mix(in srgb, var(--blue) 16%, transparent) }

.trends .counts { margin: 8px 0 16px }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)); gap: 20px 28px }
.chart figcaption { font-size: 14px; font-weight: 600 }
.chart line { stroke: var(--rule) }
.chart text { fill: var(--faint); font-size: 11px }
.chart path { fill: none; stroke: var(--tone); stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; margin: 0; padding: 0; list-style: none; font-size: 13px }
.legend li::before { content: ''; display: inline-block; width: 12px; height: 3px; margin-right: 5px; vertical-align: middle; background: var(--tone) }
`;
