export const TIMELINE = `
.timeline { --labels: min(290px, 36vw); display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px }
.timeline figcaption { display: flex; flex-wrap: wrap; gap: 8px; justify-content: space-between; align-items: center }
.tools button { margin-left: 4px; padding: 3px 11px; border: 1px solid var(--rule); border-radius: 6px; background: var(--inset); font-size: 13px }
.viewport { max-height: 85vh; overflow: auto; border: 1px solid var(--rule); border-radius: 6px; scroll-padding: 28px 0 0 var(--labels) }
.canvas { position: relative; width: calc(var(--labels) + (100% - var(--labels)) * var(--zoom, 1)); padding-bottom: 4px; cursor: grab }
.panning, .panning * { cursor: grabbing !important }
.row { display: flex; height: 22px; font-size: 12px; line-height: 22px }
.row:hover, .row:hover .label, .row.node, .row.node .label { background: var(--inset) }
.row.node { height: 24px; border-top: 1px solid var(--rule); font-size: 13px; font-weight: 700 }
.incomplete .track { background: radial-gradient(var(--faint) 1px, transparent 1.5px) 0 0 / 7px 7px }
.label { position: sticky; left: 0; z-index: 3; flex: none; width: var(--labels); padding: 0 8px; background: var(--card);
  border-right: 1px solid var(--rule); overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.label i { display: inline-block; width: 46px; color: var(--faint); font-style: normal; font-size: 11px }
.label b { color: var(--red) }
.track { position: relative; flex: 1; overflow: clip }
.axis { position: sticky; top: 0; z-index: 4; height: 24px; background: var(--card); border-bottom: 1px solid var(--rule) }
.axis span { position: absolute; padding-left: 4px; border-left: 1px solid var(--rule); color: var(--faint); white-space: nowrap }
.bar, .key { border-radius: 2px; background: color-mix(in srgb, var(--tone) 27%, var(--card)); box-shadow: inset 2px 0 var(--tone) }
:is(.bar, .key).waiting { background: repeating-linear-gradient(135deg, var(--rule) 0 3px, var(--card) 3px 6px) }
.bar { position: absolute; z-index: 1; top: 3px; height: 16px; min-width: 3px; padding: 0; border: 0;
  font-size: 11px; line-height: 16px; text-align: left; text-indent: 6px; white-space: nowrap; overflow: clip }
.bar span { position: sticky; left: var(--labels); display: block; width: max-content; pointer-events: none }
.bar.overlap { background: var(--red); color: var(--card); font-weight: 600 }
.bar:hover, .bar:focus, .bar.selected { z-index: 2; outline: 2px solid var(--text); outline-offset: 0 }
.bar.moment, .bar.flag { z-index: 2; top: 6px; height: 10px; min-width: 10px; margin-left: -5px; rotate: 45deg; font-size: 0; background: var(--tone) }
.marks { position: absolute; inset: 24px 0 0 var(--labels); overflow: clip; pointer-events: none }
.marks div { position: absolute; height: 100% }
.mark { z-index: 1; margin-left: -1px; border-left: 2px solid var(--red) }
.shade, .key.overlap { min-width: 3px; background: color-mix(in srgb, var(--red) 15%, transparent); box-shadow: none;
  border-inline: 1px dashed var(--red) }
.key { width: 18px; height: 12px }
.key-line { width: 2px; height: 13px; background: var(--tone) }
.key-moment { width: 8px; height: 8px; rotate: 45deg; background: var(--faint) }
.readout { min-height: 20px; color: var(--faint); font-size: 13px }
.events summary { font-size: 14px }
@media (width < 720px) {
  .label { padding: 0 4px; font-size: 11px }
  .label i { width: auto; font-size: 10px }
}
`;
