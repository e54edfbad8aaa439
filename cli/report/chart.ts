import { HOUR_MS } from '../../lambda/model/time.js';
import type { DemoResult, DrainSpan, Sample } from '../../sim/demo/result.js';
import { clockTime, roughDuration } from '../format.js';
import { type Html, html } from './html.js';
import { badge } from './parts.js';

const PLOT = { left: 52, right: 1100, top: 8, bottom: 188 };
const WIDTH = 1116;
const LANES_TOP = PLOT.bottom + 28;
const LANE_HEIGHT = 14;
const MIN_LABELLED_BAR_WIDTH = 90;
const MIN_BAR_WIDTH = 6;
const GRID_LINES = 4;
const MAX_TIME_LABELS = 12;

interface Scale {
  readonly maxCores: number;
  x(atMs: number): number;
  y(cores: number): number;
}

/** Demand against capacity over the run, and under them a bar for each drain. */
export function demandChart(result: DemoResult): Html {
  const scale = scaleOf(result);
  const lanes = packIntoLanes(result.drains, scale);
  const steps = (coresOf: (sample: Sample) => number): string =>
    result.samples.map((sample) => `H${scale.x(sample.atMs)}V${scale.y(coresOf(sample))}`).join('');
  const origin = `M${PLOT.left} ${PLOT.bottom}`;
  const height = LANES_TOP + Math.max(lanes.length, 2) * LANE_HEIGHT;
  return html`<p class="legend">
      ${badge('capacity', 'capacity (cores)')} ${badge('demand', 'demand (cores)')}
      ${badge('terminated', 'drain that removed its node')} ${badge('cancelled', 'drain that was cancelled')}
    </p>
    <svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="Demand against capacity over time">
      ${coreAxis(scale)} ${timeAxis(result, scale)}
      <path class="capacity" d="${origin}${steps((sample) => sample.capacityCores)}H${PLOT.right}V${PLOT.bottom}" />
      <path
        class="demand"
        d="M${PLOT.left} ${scale.y(result.samples[0]?.demandCores ?? 0)}${steps((sample) => sample.demandCores)}H${PLOT.right}"
      />
      <text x="${PLOT.left - 8}" y="${LANES_TOP + 10}" text-anchor="end">drains</text>
      ${lanes.map((lane, index) => lane.map((drain) => drainBar(drain, index, scale)))}
    </svg>`;
}

function scaleOf({ samples, startedAtMs, endedAtMs }: DemoResult): Scale {
  const peak = samples.reduce((most, sample) => Math.max(most, sample.capacityCores, sample.demandCores), 1);
  const maxCores = Math.ceil(peak / (GRID_LINES * 2)) * GRID_LINES * 2;
  const between = (from: number, to: number, share: number): number =>
    Math.round((from + (to - from) * share) * 10) / 10;
  return {
    maxCores,
    x: (atMs) => between(PLOT.left, PLOT.right, (atMs - startedAtMs) / (endedAtMs - startedAtMs)),
    y: (cores) => between(PLOT.bottom, PLOT.top, cores / maxCores),
  };
}

function coreAxis(scale: Scale): Html[] {
  return Array.from({ length: GRID_LINES + 1 }, (_, index) => {
    const cores = (scale.maxCores * index) / GRID_LINES;
    return html`<path class="grid" d="M${PLOT.left} ${scale.y(cores)}H${PLOT.right}" />
      <text x="${PLOT.left - 8}" y="${scale.y(cores) + 4}" text-anchor="end">${cores}</text>`;
  });
}

function timeAxis({ startedAtMs, endedAtMs }: DemoResult, scale: Scale): Html[] {
  const stepMs = HOUR_MS * Math.ceil((endedAtMs - startedAtMs) / HOUR_MS / MAX_TIME_LABELS);
  return Array.from({ length: Math.ceil((endedAtMs - startedAtMs) / stepMs) }, (_, index) => {
    const atMs = startedAtMs + index * stepMs;
    return html`<text x="${scale.x(atMs)}" y="${PLOT.bottom + 17}" text-anchor="middle">${clockTime(atMs)}</text>`;
  });
}

function barEnd(drain: DrainSpan, scale: Scale): number {
  return Math.max(scale.x(drain.endedAtMs), scale.x(drain.startedAtMs) + MIN_BAR_WIDTH);
}

function packIntoLanes(drains: readonly DrainSpan[], scale: Scale): DrainSpan[][] {
  const lanes: DrainSpan[][] = [];
  for (const drain of drains.toSorted((left, right) => left.startedAtMs - right.startedAtMs)) {
    const free = lanes.find((lane) => lane.every((earlier) => barEnd(earlier, scale) < scale.x(drain.startedAtMs)));
    if (free === undefined) lanes.push([drain]);
    else free.push(drain);
  }
  return lanes;
}

function drainBar(drain: DrainSpan, lane: number, scale: Scale): Html {
  const x = scale.x(drain.startedAtMs);
  const y = LANES_TOP + lane * LANE_HEIGHT;
  const took = roughDuration(drain.endedAtMs - drain.startedAtMs);
  const width = barEnd(drain, scale) - x;
  const label = html`<text class="bar" x="${x + 5}" y="${y + LANE_HEIGHT - 4}">${drain.node}, ${took}</text>`;
  return html`<rect class="${drain.outcome}" x="${x}" y="${y}" width="${width}" height="${LANE_HEIGHT - 2}" rx="2">
      <title>${drain.node}: ${drain.outcome} after ${took}</title>
    </rect>
    ${width < MIN_LABELLED_BAR_WIDTH ? undefined : label}`;
}
