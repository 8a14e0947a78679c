// The pictures. Each draws `state` and returns a function that gives the nodes under a point.

const INK = "#2b3440", MUTED = "#6b7480", FAINT = "#dde1e7", ACCENT = "#d1342f";
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const nodeName = (node) => nameOf(data.shown[node]);
const markedNodes = () => [...state.matches.slice(0, 200).map((object) => nodeOf.get(object)), ...state.hovered]
  .filter((node) => node !== undefined);

// The screen's pixels for each CSS pixel. Asking the browser for it at every stroke would take most of a frame.
let density = 1;

/** A cleared canvas at the screen's resolution, to be drawn on in CSS pixels. */
function surface(id) {
  density = devicePixelRatio;
  const canvas = element(id), width = canvas.clientWidth, height = canvas.clientHeight;
  const pixels = { width: Math.round(width * density), height: Math.round(height * density) };
  if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
  const pen = canvas.getContext("2d", { alpha: false });
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width + 1, height + 1);
  return { pen, width, height };
}

function line(pen, colour, width, ...points) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
  pen.stroke();
}

/** An upright or level stroke on whole pixels, which is sharper than a line and several times faster to paint. */
function bar(pen, width, x1, y1, x2, y2) {
  const snap = (length) => Math.round(length * density) / density;
  const left = snap(Math.min(x1, x2) - width / 2), top = snap(Math.min(y1, y2) - width / 2);
  pen.fillRect(left, top, snap(Math.max(x1, x2) + width / 2) - left, snap(Math.max(y1, y2) + width / 2) - top);
}

function disc(x, y, radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function write(pen, text, x, y, { size = 11, colour = INK, align = "center", turned, halo, room } = {}) {
  pen.save();
  Object.assign(pen, { font: `${size}px system-ui, sans-serif`, textAlign: align, textBaseline: "middle" });
  Object.assign(pen, { fillStyle: colour, strokeStyle: "white", lineWidth: 3, lineJoin: "round" });
  pen.translate(x, y);
  if (turned) pen.rotate(-Math.PI / 2);
  if (halo) pen.strokeText(text, 0, 0);
  pen.fillText(text, 0, 0, room);
  pen.restore();
}

const shortName = (node) => data.labels[node];
const longestName = Math.max(...data.labels.map((label) => label.length));
const ownColour = (node) => data.groups?.colours[data.shown[node]];

const camera = { zoom: 1, x: 0, y: 0 };
const extent = [0, 1].map((axis) => 2 * Math.max(0.05, ...data.places.filter((_, i) => i % 2 === axis).map((p) => p - 0.5)));

function drawGraph() {
  const { pen, width, height } = surface("graph"), { leads, colours } = state.clusters[state.method];
  const radius = clamp((38 * Math.sqrt(camera.zoom)) / Math.sqrt(nodeCount), 1.8, 15), margin = 2 * radius + 50;
  const scale = Math.min((width - margin) / extent[0], (height - margin + 30) / extent[1]) * camera.zoom;
  const x = (node) => width / 2 + camera.x + (data.places[2 * node] - 0.5) * scale;
  const y = (node) => height / 2 + camera.y - (data.places[2 * node + 1] - 0.5) * scale;

  const ends = data.edges, { drawn } = state;
  const thickness = nodeCount <= 30 ? 2 : nodeCount <= 200 ? 1 : 1 / density, fewNew = edgesWithin[state.within] - edgesWithin[state.before] <= 50;
  for (let edge = 0; edge < drawn; edge++) {
    const a = ends[2 * edge], b = ends[2 * edge + 1], fresh = fewNew && cellOf(a, b) >= state.before;
    pen.globalAlpha = fresh ? 1 : clamp(18 / Math.sqrt(drawn), 0.25, 0.8);
    const colour = fresh ? ACCENT : leads[a] === leads[b] ? colours[a] : data.grey;
    line(pen, colour, fresh ? thickness + 1 : thickness, x(a), y(a), x(b), y(b));
  }
  pen.globalAlpha = 1;

  const inside = radius >= 12 && longestName <= 3;
  for (let node = 0; node < nodeCount; node++) {
    pen.fillStyle = ownColour(node) ?? colours[node];
    if (radius <= 2) bar(pen, 3, x(node), y(node), x(node), y(node));
    else pen.fill(disc(x(node), y(node), radius));
    if (inside) write(pen, nodeName(node), x(node), y(node), { size: 12, colour: "white" });
  }
  const marked = markedNodes(), nodes = [...data.shown.keys()];
  const visible = nodes.filter((node) => x(node) > 0 && x(node) < width && y(node) > 0 && y(node) < height);
  for (const node of marked) {
    Object.assign(pen, { strokeStyle: INK, lineWidth: 2 });
    pen.stroke(disc(x(node), y(node), radius + 3));
  }
  const named = [], half = (node) => 3.3 * shortName(node).length + 3;
  for (const node of inside ? [] : [...marked.reverse().slice(0, 20), ...(visible.length <= 40 ? visible : [])]) {
    const covers = (other) => Math.abs(x(node) - x(other)) < half(node) + half(other) && Math.abs(y(node) - y(other)) < 14;
    if (named.some(covers)) continue;
    named.push(node);
    write(pen, shortName(node), x(node), Math.max(6, y(node) - radius - 9), { halo: true });
  }
  return (px, py) => {
    const away = (node) => Math.hypot(x(node) - px, y(node) - py);
    const nearest = nodes.reduce((best, node) => (away(node) < away(best) ? node : best));
    return away(nearest) <= radius + 6 ? [nearest] : [];
  };
}

// A large matrix is pooled: each pixel stands for the closest of its pairs, so no edge is lost from sight.
const MATRIX_SIDE = Math.min(nodeCount, 400), pools = {};
const pixelOf = (place) => Math.floor((place * MATRIX_SIDE) / nodeCount);

function pool(method) {
  if (pools[method]) return pools[method];
  const { leaves } = data.trees[method], cells = new Uint16Array(MATRIX_SIDE ** 2).fill(NEVER);
  const rows = new Uint16Array(cells.length), columns = new Uint16Array(cells.length);
  for (let i = 0; i < nodeCount; i++) {
    for (let j = 0, row = pixelOf(i) * MATRIX_SIDE; j < nodeCount; j++) {
      const pixel = row + pixelOf(j), cell = i === j ? NEVER : cellOf(leaves[i], leaves[j]);
      if (cell > cells[pixel]) continue;
      cells[pixel] = cell;
      rows[pixel] = leaves[i];
      columns[pixel] = leaves[j];
    }
  }
  return (pools[method] = { cells, rows, columns });
}

const pixelColour = (hex) => new Uint32Array(Uint8Array.of(...[1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16)), 255).buffer)[0];
const pixelColours = new Map([...data.palette, data.grey].map((hex) => [hex, pixelColour(hex)]));
const SHADES = ["#d5dae1", "#dbdfe5", "#e1e4e9", "#e6e9ed", "#ebedf1", "#eff1f4", "#f3f5f7", "#f7f8fa"].map(pixelColour);
const shadeOfCell = Uint32Array.from(data.values, (_, cell) => SHADES[Math.floor((7.99 * edgesWithin[cell]) / (edgesWithin.at(-1) || 1))]);

function matrixImage() {
  const { cells, rows, columns } = pool(state.method), { leads, colours } = state.clusters[state.method];
  const image = new ImageData(MATRIX_SIDE, MATRIX_SIDE), pixels = new Uint32Array(image.data.buffer);
  const own = colours.map((hex) => pixelColours.get(hex)), across = pixelColour("#56606e"), white = pixelColour("#ffffff");
  for (let pixel = 0; pixel < pixels.length; pixel++) {
    const cell = cells[pixel], a = rows[pixel], b = columns[pixel];
    if (cell < state.within) pixels[pixel] = leads[a] === leads[b] ? own[a] : across;
    else if (pixel % (MATRIX_SIDE + 1) === 0) pixels[pixel] = own[a];
    else pixels[pixel] = cell === NEVER ? white : shadeOfCell[cell];
  }
  const canvas = new OffscreenCanvas(MATRIX_SIDE, MATRIX_SIDE);
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawMatrix() {
  const { pen, width, height } = surface("matrix"), { leaves } = data.trees[state.method];
  const named = height / nodeCount >= 11, labels = named ? 10 + 6.5 * longestName : 0, above = named && longestName <= 4 ? 18 : 2;
  const side = Math.min(width - labels - 14, height - above - 2), left = (width - side + labels) / 2, step = side / nodeCount;
  pen.imageSmoothingEnabled = side * density < MATRIX_SIDE;
  pen.drawImage(matrixImage(), left, above, side, side);

  const { leads } = state.clusters[state.method];
  Object.assign(pen, { strokeStyle: FAINT, lineWidth: 1 }).strokeRect(left, above, side, side);
  Object.assign(pen, { strokeStyle: INK, lineWidth: named ? 1.5 : 0.7 });
  for (let start = 0, end = 1; end <= nodeCount; end++) {
    if (leads[leaves[end]] === leads[leaves[start]]) continue;
    const corner = start * step, length = (end - start) * step;
    if (end - start > 1 && length > 6) pen.strokeRect(left + corner, above + corner, length, length);
    start = end;
  }
  if (named) leaves.forEach((a, i) => {
    write(pen, shortName(a), left - 6, above + (i + 0.5) * step, { align: "right" });
    if (above > 2 && step > 7 * longestName) write(pen, shortName(a), left + (i + 0.5) * step, 8);
    if (step >= 28) leaves.forEach((b, j) => {
      if (i === j || cellOf(a, b) === NEVER) return;
      const style = { size: Math.min(13, step / 3.2), colour: cellOf(a, b) < state.within ? "white" : MUTED };
      write(pen, roughly(data.values[cellOf(a, b)], 3), left + (j + 0.5) * step, above + (i + 0.5) * step, style);
    });
  });
  for (const node of markedNodes()) {
    const middle = (leaves.indexOf(node) + 0.5) * step;
    line(pen, ACCENT, clamp(step, 2, 60), left + side + 1, above + middle, left + side + 6, above + middle);
  }
  return (px, py) => {
    const pair = [leaves[Math.floor((py - above) / step)], leaves[Math.floor((px - left) / step)]];
    return pair.includes(undefined) ? [] : [...new Set(pair)];
  };
}

/** A dendrogram's height from 0 to 1 for a level, the level for such a height, and the levels to label. */
function levelAxis(tree) {
  if (state.even) {
    const last = Math.max(1, stops.length - 1), stopAt = (share) => stops[clamp(Math.round(share * last), 0, stops.length - 1)];
    const ticks = [0, 0.2, 0.4, 0.6, 0.8, 1].map(stopAt).filter(Number.isFinite);
    return { share: (level) => Math.max(0, countWithin(stops, level) - 1) / last, level: stopAt, ticks };
  }
  const span = tree.top - tree.base, power = 10 ** Math.floor(Math.log10(span / 5)), ticks = [];
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= span / 5.01);
  for (let i = 0, first = Math.ceil(tree.base / gap); i < 7 && (first + i) * gap <= tree.top; i++) ticks.push((first + i) * gap);
  return { share: (level) => (level - tree.base) / span, level: (share) => tree.base + share * span, ticks };
}

const levelUnder = {};

function drawTree(method) {
  const { pen, width, height } = surface(method), tree = data.trees[method], { kept, colours } = state.clusters[method];
  const axis = levelAxis(tree), labels = axis.ticks.map((level) => roughly(level));
  const left = 12 + 6.5 * Math.max(2, ...labels.map((text) => text.length)), step = (width - left - 2) / data.n;
  const named = step >= 10, turned = step < 7 * longestName + 4, band = data.groups ? 20 : 11;
  const bottom = height - band - (!named ? 2 : turned ? Math.min(height / 3, 6 * longestName + 6) : 18), top = 10;
  const x = (node) => left + (tree.x[node] + 0.5) * step;
  const yOf = (level) => bottom - clamp(axis.share(level), 0, 1.04) * (bottom - top);
  const y = (node) => (node < nodeCount ? bottom : yOf(tree.level[node]));
  const colour = (node) => colours[tree.leaves[tree.first[node]]];
  const thickness = step > 12 ? 2 : step > 3 ? 1 : 1 / density;
  levelUnder[method] = (py) => axis.level((bottom - py) / (bottom - top));

  axis.ticks.forEach((level, i) => {
    line(pen, "#eef0f3", 1, left, yOf(level), width, yOf(level));
    write(pen, labels[i], left - 6, yOf(level), { align: "right", colour: MUTED });
  });
  const hasStems = tree.levels.length < data.n - 1 && tree.roots.length < width / 4;
  if (hasStems) for (const root of tree.roots) line(pen, FAINT, thickness, x(root), y(root), x(root), 2);
  tree.merges.forEach((merge, link) => {
    const a = tree.children[2 * link], b = tree.children[2 * link + 1], node = nodeCount + link;
    pen.fillStyle = merge < kept ? colour(node) : "#8d96a3";
    bar(pen, thickness, x(a), y(node), x(b), y(node));
    for (const child of [a, b]) bar(pen, thickness, x(child), y(child), x(child), y(node));
  });
  const slot = (width - left - 2) / nodeCount;
  tree.leaves.forEach((node, leaf) => {
    [colours[node] === data.grey ? FAINT : colours[node], ownColour(node)].forEach((shade, row) => {
      if (!shade) return;
      pen.fillStyle = shade;
      pen.fillRect(x(leaf) - slot / 2, bottom + 3 + 9 * row, slot + (slot > 4 ? -1 : 0.7), 7);
    });
    if (named) write(pen, shortName(node), x(leaf), bottom + band + (turned ? 3 : 10), turned ? { turned, align: "right", room: height - bottom - band - 3 } : {});
  });
  for (const node of markedNodes()) {
    const at = x(tree.leaves.indexOf(node));
    line(pen, "#d1342f40", clamp(slot, 3, 12), at, 0, at, bottom + band);
  }
  pen.setLineDash([6, 4]);
  line(pen, ACCENT, 1.5, left, yOf(state.level), width, yOf(state.level));
  pen.setLineDash([]);
  return (px) => {
    const leaf = countWithin(tree.x.subarray(0, nodeCount), (px - left + slot / 2) / step - 0.5) - 1;
    return leaf < 0 ? [] : [tree.leaves[leaf]];
  };
}

const VIEWS = { graph: drawGraph, matrix: drawMatrix, single: () => drawTree("single"), complete: () => drawTree("complete") };
