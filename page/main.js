// Follows the daemon: the chosen array ten times a second, and the status twice.

import { drawBands } from "./bands.js";
import { byId, showChannels, showSources, showState, showTabs, showTraffic } from "./panels.js";
import { ceilingFor } from "./plot.js";
import { drawSpectrum } from "./spectrum.js";
import { Waterfall } from "./waterfall.js";

const PERIOD_MS = 100, STATUS_PERIOD_MS = 500, PATIENCE_MS = 3000, QUIET_MS = 2000, RATE_WINDOW_MS = 3000;

let status = null, statusAtMs = -Infinity;
let shown = null;

// Null for a page that the daemon does not have, such as that of an array that a reload removed.
async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.ok ? response.json() : null;
}

function follow(name) {
  if (name === shown?.name) return;
  shown = { name, view: {}, waterfall: new Waterfall(), counts: [], heardAtMs: performance.now() };
  document.title = `${name} · doad`;
}

// The array's own frames a second, from its count of answers.
function measureRate(answers, nowMs) {
  const last = shown.counts.at(-1);
  if (shown.isCurrent && answers > last?.answers) shown.heardAtMs = nowMs;
  const isRecent = (count) => nowMs - count.atMs <= RATE_WINDOW_MS && count.answers <= answers;
  shown.counts = [...shown.counts.filter(isRecent), { atMs: nowMs, answers, rejected: status.frames_rejected }];
  const [first] = shown.counts;
  return nowMs > first.atMs ? (1000 * (answers - first.answers)) / (nowMs - first.atMs) : undefined;
}

function showStatus(nowMs) {
  const array = status.arrays.find(({ name }) => `#${name}` === location.hash) ?? status.arrays[0];
  follow(array.name);
  showTabs(status.arrays.map(({ name }) => name), array.name);
  showChannels(array);
  showTraffic(status, measureRate(array.answers, nowMs));
}

function diagnose(nowMs) {
  const quietMs = nowMs - shown.heardAtMs;
  if (!status.healthy) return ["unwell", status.problem];
  if (shown.view.result && quietMs < QUIET_MS) return ["live", "Live"];
  if (status.frames_rejected > shown.counts[0].rejected) return ["quiet", "Frames are being rejected: see the log"];
  return ["quiet", shown.view.result ? `No frames for ${Math.floor(quietMs / 1000)} s` : "No frames are arriving"];
}

function showView(view, nowMs) {
  // A daemon that has restarted or reloaded has no result yet, and the one on show is not live.
  shown.isCurrent = Boolean(view.result);
  if (shown.isCurrent) {
    if (view.result.index !== shown.view.result?.index) shown.heardAtMs = nowMs;
    shown.view = view;
  }
  const { result, spectrum } = shown.view;
  const levels = [...(spectrum?.values_db ?? []), ...(result?.sources ?? []).map((source) => source.peak_db)];
  shown.ceilingDb = ceilingFor(levels, shown.ceilingDb);
  const [state, sentence] = diagnose(nowMs);
  showState(state, sentence);
  showSources(result);
  byId("bands-card").hidden = !spectrum?.by_frequency;
  if (spectrum?.by_frequency) drawBands(byId("bands"), shown.view);
  drawSpectrum(byId("spectrum"), shown.view, shown.ceilingDb);
  shown.waterfall.advance(nowMs, state === "live" ? shown.view : {});
  shown.waterfall.draw(byId("waterfall"), shown.ceilingDb);
}

async function update(nowMs) {
  if (nowMs - statusAtMs >= STATUS_PERIOD_MS) {
    status = await get("status");
    statusAtMs = nowMs;
    showStatus(performance.now());
  }
  // A large array's spectrum changes less often than its sources, and is not sent twice.
  const spectrum = shown.isCurrent ? shown.view.spectrum : undefined;
  showView({ spectrum, ...(await get(`live/${shown.name}?have=${spectrum?.index ?? ""}`)) }, nowMs);
}

async function run() {
  const startMs = performance.now();
  try {
    // A hidden page asks for nothing, so the daemon computes nothing for it.
    if (!document.hidden) await update(startMs);
  } catch (failure) {
    console.warn(failure);
    statusAtMs = -Infinity;
    if (shown) shown.isCurrent = false;
    showState("gone", "doad does not answer; trying again");
  }
  setTimeout(run, PERIOD_MS - (performance.now() % PERIOD_MS));
}

addEventListener("hashchange", () => (statusAtMs = -Infinity));
run();
