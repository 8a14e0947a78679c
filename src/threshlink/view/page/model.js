"use strict";
// What the page knows. An object is a row of the input, and a node is an object that is drawn.
// Levels are dissimilarities, so that lower always means closer; flip() gives the user's units.

const element = (id) => document.getElementById(id);
const ARRAYS = { uint16: Uint16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };
const NEVER = 65535;

function unpack(holder) {
  for (const [key, value] of Object.entries(holder)) {
    if (!value?.dtype) continue;
    const text = atob(value.base64), bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    holder[key] = new ARRAYS[value.dtype](bytes.buffer);
  }
  return holder;
}

const data = unpack(JSON.parse(element("data").textContent));
const METHODS = Object.keys(data.trees);
const nodeCount = data.shown.length;
const nodeOf = new Map(Array.from(data.shown, (object, node) => [object, node]));
for (const tree of Object.values(data.trees).map(unpack)) {
  tree.position = new Int32Array(data.n);
  tree.order.forEach((object, position) => (tree.position[object] = position));
}

// The slider's first stop has no edges.
const stops = [!data.similarity && !(data.values[0] <= 0) ? 0 : -Infinity, ...data.stops];

// edgesWithin[i] counts the pairs of nodes whose level is among the first i values.
const edgesWithin = new Int32Array(data.values.length + 1);
for (const cell of data.cells) if (cell !== NEVER) edgesWithin[cell + 1]++;
for (let i = 1; i < edgesWithin.length; i++) edgesWithin[i] += edgesWithin[i - 1];

const flip = (value) => (data.similarity ? 0 - value : value);
const nameOf = (object) => (data.names ? data.names[object] : String(object));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const cellOf = (a, b) => data.cells[a > b ? (a * (a - 1)) / 2 + b : (b * (b - 1)) / 2 + a];
const rounded = { float32: Math.fround, float16: Math.f16round }[data.precision] ?? ((value) => value);

/** A typed threshold is rounded as the values were, so that a float32 0.1 is within 0.1. */
const levelOf = (threshold) => Math.max(flip(threshold), flip(rounded(threshold)));

/** The shortest text that means exactly this level. */
function exactly(level) {
  for (let digits = 1; digits < 10; digits++) {
    const short = Number(flip(level).toPrecision(digits));
    if (levelOf(short) === level) return String(short);
  }
  return String(flip(level));
}

const roughly = (level, digits = 5) => String(Number.isInteger(level) ? flip(level) : +flip(level).toPrecision(digits));

/** How many of the rising values are within the level. */
function countWithin(values, level) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= level) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Read the clusters off a tree: each is a run of its leaf order, and is known by its lowest rank, its lead. */
function clustersAt(tree, level) {
  const { order, joins } = tree, kept = countWithin(tree.levels, level);
  const lead = new Int32Array(data.n), sizeByLead = new Int32Array(data.n), numberByLead = new Int32Array(data.n);
  let lowest = data.n, start = 0, largest = 0;
  for (let position = 0; position < data.n; position++) {
    lowest = Math.min(lowest, data.rank[order[position]]);
    if (joins[position] < kept) continue;
    lead.fill(lowest, start, position + 1);
    largest = Math.max(largest, (sizeByLead[lowest] = position + 1 - start));
    start = position + 1;
    lowest = data.n;
  }
  for (let rank = 0, number = 0; rank < data.n; rank++) if (sizeByLead[rank]) numberByLead[rank] = ++number;
  const leads = data.shown.map((object) => lead[tree.position[object]]);
  return {
    kept, largest, leads,
    count: data.n - kept,
    colours: Array.from(leads, (rank) => (sizeByLead[rank] > 1 ? data.palette[rank % data.palette.length] : data.grey)),
    number: (object) => numberByLead[lead[tree.position[object]]],
    size: (object) => sizeByLead[lead[tree.position[object]]],
  };
}

/** The level at which two objects join, or undefined if they never do. */
function joinLevel(tree, a, b) {
  const ends = [tree.position[a], tree.position[b]];
  return tree.levels[tree.joins.subarray(Math.min(...ends), Math.max(...ends)).reduce((x, y) => Math.max(x, y))];
}

const state = { method: data.method, matches: [], hovered: [], even: false };

function moveTo(level) {
  state.level = level;
  state.stop = Math.max(0, countWithin(stops, level) - 1);
  // A pair is an edge if its cell is below `within`, and a new edge unless it is also below `before`.
  state.within = countWithin(data.values, level);
  state.before = countWithin(data.values, stops[state.stop - (stops[state.stop] === level)] ?? -Infinity);
  const { edges } = data;
  state.drawn = 0;
  while (2 * state.drawn < edges.length && cellOf(edges[2 * state.drawn], edges[2 * state.drawn + 1]) < state.within) state.drawn++;
  state.clusters = Object.fromEntries(METHODS.map((method) => [method, clustersAt(data.trees[method], level)]));
}

/** Both methods' clusters as a table, numbered as the command line numbers them. */
function clusterTable() {
  const field = (text) => (/["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const rows = [["name", ...METHODS.map((method) => `${method}_at_${exactly(state.level)}`)].join("\t")];
  for (let object = 0; object < data.n; object++) {
    rows.push([field(nameOf(object)), ...METHODS.map((method) => state.clusters[method].number(object))].join("\t"));
  }
  return rows.join("\n") + "\n";
}
