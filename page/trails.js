// The tracks on the waterfall: a line for each, dashed where it coasted and faint for an alias.

import { colour, write } from "./plot.js";

// Each track's points, newest first, by its id.
function gather(rows) {
  const trails = new Map();
  rows.forEach((row, age) => {
    for (const track of row?.tracks ?? []) {
      if (!trails.has(track.id)) trails.set(track.id, []);
      trails.get(track.id).push({ age, track });
    }
  });
  return trails;
}

function drawTrail({ pen, box }, trail, pointOf, directionOf) {
  const [fed, coasted] = [new Path2D(), new Path2D()];
  let last = null;
  for (const { age, track } of trail) {
    const direction = directionOf(track);
    const point = direction && { ...pointOf(direction, age), age, path: track.coasting ? coasted : fed };
    // A line across the seam, or to another alias, would show a way that nothing took.
    const joins = point && last?.age === age - 1 && Math.abs(point.x - last.x) < (box.right - box.left) / 8;
    if (joins) last.path.lineTo(point.x, point.y);
    if (point && !(joins && last.path === point.path)) point.path.moveTo(point.x, point.y);
    last = point;
  }
  for (const [path, dashes] of [[fed, []], [coasted, [3, 4]]]) {
    pen.setLineDash(dashes);
    for (const [tone, lineWidth] of [["page", 4], ["track", 2]]) {
      Object.assign(pen, { strokeStyle: colour(tone), lineWidth, lineJoin: "round" });
      pen.stroke(path);
    }
  }
  pen.setLineDash([]);
}

function drawLabel({ pen, box }, text, { x, y }) {
  const width = pen.measureText(text).width + 8;
  const left = x + 5 + width < box.right ? x + 5 : x - 5 - width, top = Math.min(y + 2, box.bottom - 16);
  pen.fillStyle = colour("track");
  pen.fillRect(left, top, width, 16);
  write(pen, text, left + 4, top + 8, "left", "page");
}

// `pointOf(direction, age)` gives the `x` and `y` of a direction in the row of that age.
export function drawTrails(plot, rows, pointOf) {
  const { pen, box } = plot;
  const trails = gather(rows);
  pen.save();
  pen.beginPath();
  pen.rect(box.left, box.top, box.right - box.left, box.bottom - box.top);
  pen.clip();
  for (const trail of trails.values()) {
    const aliases = Math.max(...trail.map(({ track }) => track.aliases?.length ?? 0));
    pen.globalAlpha = 0.4;
    for (let i = 0; i < aliases; i++) drawTrail(plot, trail, pointOf, (track) => track.aliases?.[i]);
    pen.globalAlpha = 1;
    drawTrail(plot, trail, pointOf, (track) => track);
  }
  for (const [id, [{ age, track }]] of trails) drawLabel(plot, `T${id}`, pointOf(track, age));
  pen.restore();
}
