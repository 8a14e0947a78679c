// The slider, the keys, search, hover and download.

const on = (id, event, handler) => element(id).addEventListener(event, handler);
const say = (id, text) => (element(id).textContent = text);
const create = (tag, text = "") => Object.assign(document.createElement(tag), { textContent: text });
const nodesUnder = {};
let waiting = false, playing = null;

/** Draw once in the next frame, however many events ask for it. */
function redraw() {
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => {
    waiting = false;
    for (const [id, draw] of Object.entries(VIEWS)) if (element(id).clientWidth) nodesUnder[id] = draw();
  });
}

function membership(object) {
  return METHODS.map((method) => {
    const clusters = state.clusters[method], size = clusters.size(object);
    return `${method}: cluster ${clusters.number(object)}, ${size > 1 ? counted(size, "object") : "alone"}`;
  });
}

function describe() {
  const edges = edgesWithin[state.within], sure = data.exact || data.values[state.within - 1] === state.level;
  const thinned = state.drawn < edges ? `, ${state.drawn.toLocaleString("en")} of them drawn` : "";
  say("graph-note", `${sure ? "" : "about "}${counted(edges, "edge")}${thinned}`);
  say("matrix-note", `in ${state.method}-linkage order; edges are dark`);
  for (const method of METHODS) {
    const { count, largest } = state.clusters[method];
    say(`${method}-note`, counted(count, "cluster") + (count > 1 ? `; the largest has ${counted(largest, "object")}` : ""));
  }
  for (const button of element("methods").children) button.setAttribute("aria-pressed", button.value === state.method);
  const [first, ...others] = state.matches;
  if (first !== undefined) {
    const more = others.length ? ` (first of ${state.matches.length.toLocaleString("en")} found)` : "";
    say("found", [nameOf(first) + more, ...membership(first), ...(nodeOf.has(first) ? [] : ["not drawn"])].join("  ·  "));
  } else if (element("search").value) say("found", "No name matches.");
  else say("found", "← → step  ·  drag in a dendrogram to cut  ·  scroll to zoom the graph, double-click to reset");
  redraw();
}

function setLevel(level) {
  moveTo(level);
  element("slider").value = state.stop;
  element("slider").setAttribute("aria-valuetext", exactly(level));
  element("level").value = exactly(level);
  element("level").setCustomValidity("");
  describe();
}

const setStop = (stop) => setLevel(stops[clamp(stop, 0, stops.length - 1)]);

function play(start = !playing) {
  clearInterval(playing);
  playing = null;
  say("play", start ? "Pause" : "Play");
  if (!start) return;
  if (state.stop === stops.length - 1) setStop(0);
  // The whole run takes about twenty seconds, or less if there are few stops.
  playing = setInterval(() => {
    setStop(state.stop + Math.ceil(stops.length / 400));
    if (state.stop === stops.length - 1) play(false);
  }, clamp(20000 / stops.length, 50, 900));
}

function details([a, b]) {
  const object = data.shown[a];
  if (b === undefined) {
    const degree = data.shown.filter((_, node) => node !== a && cellOf(a, node) < state.within).length;
    const group = data.groups ? [`${data.groups.title || "group"}: ${data.groups.values[object] || "no value"}`] : [];
    return [...group, ...membership(object), counted(degree, "edge") + (nodeCount < data.n ? " among those drawn" : "")];
  }
  const cell = cellOf(a, b), unlinked = data.limit === null ? "never" : `not by ${exactly(data.limit)}`;
  const value = cell === NEVER ? "" : data.exact ? roughly(data.values[cell], 7) : `about ${roughly(data.values[cell], 4)}`;
  const joins = METHODS.map((method) => {
    const level = joinLevel(data.trees[method], object, data.shown[b]);
    return `${method}: ${level === undefined ? `${unlinked} joined` : `join at ${roughly(level, 7)}`}`;
  });
  return [cell === NEVER ? `${unlinked} linked` : `${value}: ${cell < state.within ? "an edge" : "not an edge yet"}`, ...joins];
}

function hover(nodes, event) {
  const tip = element("tip");
  if (String(nodes) !== String(state.hovered)) redraw();
  state.hovered = nodes;
  tip.hidden = !nodes.length;
  if (tip.hidden) return;
  tip.replaceChildren(create("b", nodes.map(nodeName).join(" and ")), details(nodes).join("\n"));
  const beside = (at, size, room) => `${Math.max(0, at + size + 20 < room ? at + 14 : at - size - 10)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

function search() {
  const typed = element("search").value, wanted = typed.trim().toLowerCase();
  state.matches = [];
  for (let object = 0; wanted && object < data.n; object++) {
    if (nameOf(object) === typed) state.matches.unshift(object);
    else if (nameOf(object).toLowerCase().includes(wanted)) state.matches.push(object);
  }
  describe();
}

on("slider", "input", (event) => setStop(event.target.valueAsNumber));
on("play", "click", () => play());
on("search", "input", search);
on("even", "change", (event) => {
  state.even = event.target.checked;
  redraw();
});
on("methods", "click", (event) => {
  state.method = event.target.value ?? state.method;
  describe();
});
on("level", "focus", () => play(false));
on("level", "change", ({ target }) => {
  const level = target.value.trim() ? levelOf(Number(target.value)) : NaN;
  if (level <= (data.limit ?? Infinity)) return setLevel(level);
  target.setCustomValidity(Number.isNaN(level) ? "Type a number, such as 2.5." : `The work stopped at ${exactly(data.limit)}.`);
  target.reportValidity();
});
on("download", "click", () => {
  const href = URL.createObjectURL(new Blob([clusterTable()], { type: "text/tab-separated-values" }));
  Object.assign(create("a"), { href, download: `clusters_at_${exactly(state.level)}.tsv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
});
addEventListener("keydown", (event) => {
  if (event.target.matches("#search, #level") || event.altKey || event.ctrlKey || event.metaKey) return;
  const back = state.stop - (stops[state.stop] === state.level);
  const stop = { ArrowLeft: back, ArrowRight: state.stop + 1, Home: 0, End: stops.length }[event.key];
  if (stop !== undefined) setStop(stop);
  else if (event.key === " " && !event.target.matches("button, #even")) play();
  else return;
  event.preventDefault();
});

for (const id of Object.keys(VIEWS)) {
  on(id, "pointermove", (event) => hover(event.buttons ? [] : (nodesUnder[id]?.(event.offsetX, event.offsetY) ?? []), event));
  on(id, "pointerleave", () => hover([]));
  new ResizeObserver(redraw).observe(element(id).parentElement);
}
for (const method of METHODS) {
  for (const name of ["pointerdown", "pointermove"]) on(method, name, (event) => {
    if (!event.buttons) return;
    const level = levelUnder[method](event.offsetY), stop = countWithin(stops, level);
    setStop(stops[stop] - level < level - stops[stop - 1] ? stop : stop - 1);
  });
}
on("graph", "pointermove", (event) => {
  if (!event.buttons) return;
  camera.x += event.movementX;
  camera.y += event.movementY;
  redraw();
});
on("graph", "wheel", (event) => {
  const factor = clamp(camera.zoom * Math.exp(-event.deltaY / 400), 1, 500) / camera.zoom;
  if (factor === 1) return;
  event.preventDefault();
  const x = event.offsetX - event.target.clientWidth / 2, y = event.offsetY - event.target.clientHeight / 2;
  Object.assign(camera, { zoom: camera.zoom * factor, x: x + (camera.x - x) * factor, y: y + (camera.y - y) * factor });
  redraw();
});
on("graph", "dblclick", () => {
  Object.assign(camera, { zoom: 1, x: 0, y: 0 });
  redraw();
});

document.title = say("title", data.title);
say("about", counted(data.n, "object"));
say("relation", data.similarity ? "Similarity ≥" : "Distance ≤");
element("slider").max = stops.length - 1;
element("reduced").hidden = nodeCount === data.n;
say("reduced", `Reduced view: ${nodeCount.toLocaleString("en")} of ${counted(data.n, "object")} are drawn, with only the ` +
  "edges among them. Clusters, their counts, search and download cover all the objects.");
if (data.groups) {
  element("key").append(create("b", data.groups.title));
  for (const [label, colour] of data.groups.key) {
    const entry = element("key").appendChild(create("span", label)), dot = create("i");
    dot.style.background = colour;
    entry.prepend(dot);
  }
}
// Unless told otherwise, open where half of the merges are done, so that there is something to see.
const firstMerges = data.trees.single.levels;
setLevel(data.opening ?? stops[countWithin(stops, firstMerges[firstMerges.length >> 1] ?? stops[0]) - 1]);
