// What the plots share: a sharp canvas, colours, axes, and the marks of sources.

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);

const RAMP = [[10, 16, 30], [24, 52, 104], [26, 112, 156], [66, 190, 196], [196, 240, 205], [255, 255, 255]];

// Sizes and clears the canvas. `box` leaves room for the axes' labels.
export function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height, box: { left: 42, right: width - 14, top: 8, bottom: height - 38 } };
}

export function write(pen, text, x, y, align = "center", tone = "faint") {
  pen.fillStyle = colour(tone);
  pen.textAlign = align;
  pen.fillText(text.replace("-", "−"), x, y);
}

export function stroke(pen, points, tone, width = 1) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour(tone), lineWidth: width, lineJoin: "round" });
  pen.stroke();
}

// A linear map from values to pixels.
export function scale(from, to, start, end) {
  const at = (value) => start + ((value - from) / (to - from)) * (end - start);
  return { from, to, at, pixels: Math.abs(end - start) };
}

export const angleAt = (axis, index) => axis.from_deg + index * axis.step_deg;
export const wrapped = (degrees) => 180 - ((((180 - degrees) % 360) + 360) % 360);
export const bearingName = (degrees) => ["N", "E", "S", "W"][(degrees / 90) % 4] ?? `${degrees}°`;

// Steps through `units` by thousands.
export function measure(value, units, digits) {
  if (value === undefined) return "–";
  const power = Math.min(Math.max(Math.floor(Math.log10(Math.abs(value)) / 3), 0), units.length - 1);
  return `${+(value / 1000 ** power).toPrecision(digits)} ${units[power]}`;
}

export const hertz = (value, digits) => measure(value, ["Hz", "kHz", "MHz", "GHz"], digits);

// Covers the axis' cells whole. `place` also takes an angle that is a full turn away.
export function angleScale(axis, start, end) {
  const map = scale(angleAt(axis, -0.5), angleAt(axis, axis.count - 0.5), start, end);
  const middle = (map.from + map.to) / 2;
  const place = (degrees) => map.at(middle + wrapped(degrees - middle));
  return { ...map, place, name: (degrees) => `${+wrapped(degrees).toFixed(3) || 0}°` };
}

// The top of the scale of levels: a round number that follows the peaks slowly.
export function ceilingFor(valuesDb, previousDb = 0) {
  const highest = valuesDb.reduce((a, b) => Math.max(a, b), 0);
  const holds = highest <= previousDb && highest > previousDb - 25;
  return holds ? previousDb : 10 * Math.floor(highest / 10 + 1);
}

function ticks({ from, to, pixels, leastStep = 0 }, spacing) {
  const least = Math.max(((to - from) * spacing) / Math.max(pixels, spacing), leastStep);
  const step = [0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 45, 90].find((size) => size >= least) ?? 180;
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

export function drawAxes({ pen, box }, across, up, title, gridAlpha) {
  const rule = (points) => {
    pen.globalAlpha = gridAlpha;
    stroke(pen, points, "faint");
    pen.globalAlpha = 1;
  };
  for (const value of ticks(across, 46)) {
    rule([[across.at(value), box.top], [across.at(value), box.bottom]]);
    write(pen, across.name(value), across.at(value), box.bottom + 13);
  }
  for (const value of ticks(up, 34)) {
    rule([[box.left, up.at(value)], [box.right, up.at(value)]]);
    write(pen, up.name(value), box.left - 6, up.at(value), "right");
  }
  write(pen, title, (box.left + box.right) / 2, box.bottom + 31);
}

// Fills the box with cells. `shareAt` gives each one's level from 0 to 1, or NaN for none.
export function drawCells({ pen, box }, columns, rows, shareAt) {
  const image = new ImageData(columns, rows);
  for (let cell = 0; cell < columns * rows; cell++) {
    const share = shareAt(cell % columns, Math.floor(cell / columns));
    if (Number.isNaN(share)) continue;
    // The power brings out the skirts of peaks that are a cell wide.
    const place = Math.min(Math.max(share, 0), 0.999) ** 0.65 * (RAMP.length - 1);
    const low = RAMP[Math.floor(place)], high = RAMP[Math.floor(place) + 1];
    for (let i = 0; i < 3; i++) image.data[4 * cell + i] = low[i] + (high[i] - low[i]) * (place % 1);
    image.data[4 * cell + 3] = 255;
  }
  const sheet = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  sheet.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(sheet, box.left, box.top, box.right - box.left, box.bottom - box.top);
}

function drawRing(pen, [x, y], label, dashes) {
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.arc(x, y, 8, 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: colour("source"), lineWidth: 1.5 });
  pen.stroke();
  pen.setLineDash([]);
  write(pen, label, x + 12, Math.max(y - 9, 7), "left", "source");
}

// `locate(direction, source, shift)` gives the point of a direction, moved by `shift` degrees.
export function drawSources(pen, sources, locate) {
  sources.forEach((source, rank) => {
    for (const angle of ["azimuth", "elevation"]) {
      const reach = Math.min(2 * (source[`${angle}_sigma_deg`] ?? 0), 90);
      const along = (share) => locate(source, source, { [angle]: share * reach });
      if (reach > 0) stroke(pen, [-1, -0.5, 0, 0.5, 1].map(along), "source", 2);
    }
    drawRing(pen, locate(source, source, {}), `${rank + 1}`, []);
    for (const alias of source.aliases ?? []) drawRing(pen, locate(alias, source, {}), `${rank + 1}′`, [3, 3]);
  });
}
