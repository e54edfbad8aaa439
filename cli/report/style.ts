export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f3f6f8; --card: #fff; --ink: #16232e; --faint: #5d6f7d; --rule: #dfe6eb;
  --sea: #0b7fab; --green: #2f9469; --red: #d1453b; --amber: #d98a0b; --violet: #7f62c9; --grey: #8595a1;
}
@media (prefers-color-scheme: dark) {
  :root { --page: #0f181f; --card: #18242e; --ink: #e3ebf0; --faint: #98a9b6; --rule: #2a3a47; --sea: #3fb0dc; }
}
* { box-sizing: border-box; }
body {
  max-width: 1200px; margin: 0 auto; padding: 24px;
  background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif;
}
header p { margin: 0; color: var(--faint); }
.brand { margin-right: 8px; color: var(--sea); font-weight: 700; letter-spacing: .12em; text-transform: uppercase; }
h1 { margin: 2px 0 16px; font-size: 24px; }
h2 { margin: 0 0 10px; font-size: 16px; }
h3 { margin: 0 0 6px; font-size: 14px; overflow-wrap: anywhere; }
h3 small { margin-left: 6px; color: var(--faint); font-size: 12px; font-weight: 400; }
code { font: 12.5px ui-monospace, monospace; overflow-wrap: break-word; }

.card, .figures div { padding: 14px 18px; border: 1px solid var(--rule); border-radius: 10px; background: var(--card); }
.card { margin-bottom: 14px; overflow-x: auto; }
.figures { display: flex; flex-wrap: wrap; gap: 14px; margin-bottom: 14px; }
.figures div { flex: 1 1 130px; padding-block: 10px; color: var(--faint); }
.figures b { display: block; color: var(--ink); font-size: 22px; }

.busy, .good, .terminated, .removal { --colour: var(--green); }
.under-utilized-undrainable, .bad, .blocked { --colour: var(--red); }
.draining, .warning, .drain, .running { --colour: var(--amber); }
.under-utilized-drainable, .accent, .scale-up, .capacity { --colour: var(--sea); }
.awaiting-pod, .cancelled, .cancel, .recovery { --colour: var(--violet); }
.idle { --colour: #1fb5b0; }
.starting { --colour: #8fae1b; }
.spare { --colour: #5577d9; }
.unready { --colour: #c2408f; }
.ignored, .faint, .story, .future { --colour: var(--grey); }
.demand { --colour: var(--ink); }

.badge { white-space: nowrap; }
.badge::before {
  content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px;
  border-radius: 50%; background: var(--colour, var(--grey));
}
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 0 0 10px; color: var(--faint); font-size: 13px; }

.groups { display: flex; flex-wrap: wrap; gap: 14px 32px; }
.tiles { display: flex; flex-wrap: wrap; gap: 8px; }
.tile {
  display: flex; flex-direction: column; justify-content: space-between; width: 132px; height: 84px; padding: 6px 8px;
  border: 1.5px solid var(--colour); border-radius: 8px; color: inherit; font-size: 12px; text-decoration: none;
  background: linear-gradient(to top, color-mix(in srgb, var(--colour) 42%, transparent) var(--used),
    color-mix(in srgb, var(--colour) 6%, transparent) var(--used));
}
.tile:hover, .tile:focus { outline: 2px solid var(--colour); }
.tile span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.tile b { margin-right: 4px; font-size: 17px; }
.tile i { color: var(--colour); font-style: normal; }
.dense .tiles { gap: 2px; }
.dense .tile {
  width: 11px; height: 24px; padding: 0; border-width: 1px; border-radius: 2px;
  background: linear-gradient(to top, var(--colour) var(--used), transparent var(--used));
}
.tiles .tile.future { border-style: dashed; background: none; color: var(--faint); outline: 0; }

table { width: 100%; border-collapse: collapse; }
th { color: var(--faint); font-size: 12px; font-weight: 500; text-align: left; }
th, td { padding: 5px 16px 5px 0; vertical-align: baseline; }
td { border-top: 1px solid var(--rule); white-space: nowrap; }
td:last-child { width: 100%; padding-right: 0; white-space: normal; overflow-wrap: anywhere; }
tr:target { background: color-mix(in srgb, var(--amber) 16%, transparent); }
.finding { margin-top: 5px; padding-left: 10px; border-left: 2px solid var(--rule); }
.remedy { color: var(--faint); }

svg { display: block; width: 100%; min-width: 640px; }
svg text { fill: var(--faint); font-size: 12px; }
svg .bar { fill: #fff; font-size: 10px; pointer-events: none; }
svg .grid { stroke: var(--rule); }
svg .capacity { fill: var(--colour); fill-opacity: .2; stroke: var(--colour); stroke-width: 1.5; }
svg .demand { fill: none; stroke: var(--colour); stroke-width: 1.5; stroke-linejoin: round; }
svg rect { fill: var(--colour); }
`;
