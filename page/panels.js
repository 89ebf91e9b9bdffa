// The parts of the page that are text. Strings only ever become text nodes.

import { hertz, measure } from "./plot.js";

export const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const fixed = (value, decimals) => value?.toFixed(decimals).replace(/^-([0.]+)$/, "$1").replace("-", "−") ?? "–";
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

export function showTabs(names, chosen) {
  const tabs = byId("arrays");
  const key = JSON.stringify([names, chosen]);
  // Replacing a link between a press and its release would swallow the click.
  if (tabs.dataset.key === key) return;
  tabs.dataset.key = key;
  const tab = (name) => element("a", { href: `#${name}`, ariaCurrent: name === chosen ? "page" : null }, name);
  tabs.replaceChildren(...names.map(tab));
}

export function showState(state, sentence) {
  document.body.dataset.state = state;
  if (byId("state").textContent !== sentence) byId("state").textContent = sentence;
}

const ANGLES = ["azimuth", "elevation", "bearing"];

function angleCell(direction, angle) {
  const sigma = direction[`${angle}_sigma_deg`];
  const spread = sigma === undefined ? "" : element("small", {}, `σ ${+sigma.toPrecision(2)}°`);
  return element("td", {}, `${fixed(direction[`${angle}_deg`], 2)}°`, spread);
}

// With as many digits as tell the source from a neighbour of its own width.
function frequencyCell({ frequency_hz: frequency, bandwidth_hz: bandwidth }) {
  const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(frequency) / bandwidth)) + 2 || 4, 3), 10);
  return element("td", {}, hertz(frequency, digits), element("small", {}, `${hertz(bandwidth, 2)} wide`));
}

function row(className, [label, note], direction, angles, ...cells) {
  const name = element("td", {}, label, note ? element("small", {}, note) : "");
  return element("tr", { className }, name, ...angles.map((angle) => angleCell(direction, angle)), ...cells);
}

function sourceRows(source, rank, angles, isWide) {
  const levels = [source.snr_db, source.peak_db].map((level) => element("td", {}, `${fixed(level, 1)} dB`));
  const cells = isWide ? [frequencyCell(source), ...levels] : levels;
  const aliases = (source.aliases ?? []).map((alias) => row("alias", ["alias"], alias, angles));
  return [row("source", [`${rank + 1}`, source.track && `T${source.track}`], source, angles, ...cells), ...aliases];
}

export function showSources(result) {
  const sources = result?.sources ?? [];
  const coasting = result?.tracks?.filter((track) => track.coasting) ?? [];
  const anyHas = (key) => [...sources, ...coasting].some((owner) => key in owner);
  const angles = ANGLES.filter((angle) => anyHas(`${angle}_deg`)), isWide = anyHas("frequency_hz");
  const columns = ["", ...angles, ...(isWide ? ["frequency"] : []), "SNR", "peak"];
  const titles = angles.length ? columns : [result ? "None: only noise." : "No frame yet."];
  byId("sources").replaceChildren(
    element("tr", {}, ...titles.map((title) => element("th", {}, title))),
    ...sources.flatMap((source, rank) => sourceRows(source, rank, angles, isWide)),
    ...coasting.map((track) =>
      row("coasting", ["", `T${track.id}`], track, angles, element("td", { colSpan: 2 + isWide }, "coasting"))),
  );
  const carrier = result?.frequency_hz && hertz(result.frequency_hz, 7);
  byId("carrier").textContent = [carrier, result && `noise ${fixed(result.noise_db, 1)} dB`].filter(Boolean).join(" · ");
}

const BAR_RANGE_DB = 30;

export function showChannels({ power_db: powers = [], dead_channels: dead = [], clipped_share: clipped } = {}) {
  const strongest = Math.max(...powers), weakest = Math.min(...powers);
  const bars = powers.map((power, i) => {
    const bar = element("div", { className: dead.includes(i) ? "dead" : "" });
    bar.style.height = `${dead.includes(i) ? 100 : Math.max(100 - (100 * (strongest - power)) / BAR_RANGE_DB, 4)}%`;
    return bar;
  });
  byId("channels").replaceChildren(...bars);
  const faults = [dead.length && `dead: ${dead.join(", ")}`, clipped && `${+(100 * clipped).toPrecision(2)}% clipped`];
  const well = powers.length ? `all ${powers.length} alive, ${fixed(weakest, 1)} to ${fixed(strongest, 1)} dB` : "";
  byId("health").textContent = faults.filter(Boolean).join(" · ") || well;
  byId("health").className = faults.some(Boolean) ? "bad" : "";
}

export function showTraffic(status, arrayRate) {
  const latency = (quantile) => measure(status.latency_us[quantile], ["µs", "ms", "s"], 3);
  const figures = {
    "frames/s, array": arrayRate === undefined ? "–" : compact(arrayRate),
    "latency, median": latency("p50"),
    "latency, 99%": latency("p99"),
    "frames/s, all": compact(status.frames_per_second),
    rejected: compact(status.frames_rejected),
    dropped: compact(status.frames_dropped),
  };
  const figure = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  byId("traffic").replaceChildren(...Object.entries(figures).map(figure));
  byId("backend").textContent = `${status.backend} back end · version ${status.version}`;
}
