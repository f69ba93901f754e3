export const CHARTS = `
.trends > .legend { margin: 6px 0 14px }
.key-limit { width: 20px; border-top: 1.5px dashed var(--faint) }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 24px 28px }
.chart { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 2px 6px; align-content: start }
.chart > * { grid-column: 1 / -1 }
.chart figcaption { margin-bottom: 8px; font-size: 14px; font-weight: 600 }
.chart > .faint { font-size: 12px }
.chart > .faint b { color: var(--tone); font-weight: 600 }
.x-axis, .y-axis { display: flex; justify-content: space-between; color: var(--faint); font-size: 11px }
.chart .y-axis { grid-column: 1; flex-direction: column; min-width: 22px; line-height: 0; text-align: right }
.chart :is(.plot, .x-axis) { grid-column: 2 }
.plot { position: relative; height: 120px; touch-action: pan-y }
.plot svg { display: block; width: 100%; height: 100%; overflow: visible }
.plot path { fill: none; stroke: var(--tone); stroke-width: 1.5; stroke-linejoin: round; stroke-linecap: round; vector-effect: non-scaling-stroke }
.plot .rule { stroke: var(--rule); stroke-width: 1 }
.plot path.fault { stroke-width: 1; opacity: .55 }
.plot .band { fill: var(--tone); stroke: none; opacity: .16 }
.plot .limit { stroke-width: 1; stroke-dasharray: 4 5 }
.chart .legend { gap: 0 12px }
.chart i { display: inline-block; width: 12px; height: 3px; vertical-align: middle; background: var(--tone) }
.cursor { position: absolute; top: 0; height: 100%; border-left: 1px solid var(--text); pointer-events: none }
.tip { position: absolute; top: calc(100% + 4px); z-index: 5; width: max-content; max-width: 100%; padding: 6px 10px; border: 1px solid var(--rule);
  border-radius: 6px; background: var(--card); box-shadow: 0 4px 14px #0003; font-size: 12px; pointer-events: none }
.tip > :first-child { font-weight: 600 }
.tip .fault { color: var(--tone) }
`;
