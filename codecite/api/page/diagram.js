// Draws the report's Mermaid flowcharts: nodes in layers, ordered so that few edges cross.

import { h, svg } from "./dom.js";

const NODE = /^\s*(\w+)\["([^"]*)"\]$/;
const EDGE = /^\s*(\w+) --> (\w+)$/;
const MOST_ROWS = 400;
const [HEIGHT, PADDING, MARGIN, BETWEEN] = [30, 12, 4, 46];
const SMALLEST_SCALE = 0.72; // A diagram that would have to shrink more than this scrolls.

const unescape = (label) => label.replace(/#(\d{1,6});/g, (_, code) => String.fromCodePoint(code));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** A figure, or null for Mermaid that is outside the report's subset. */
export function diagram([head = "", ...rows]) {
  const direction = /^flowchart (TD|LR)$/.exec(head.trim())?.[1];
  const nodes = new Map(), edges = [];
  for (const [, id, label] of rows.map((row) => NODE.exec(row)).filter(Boolean)) nodes.set(id, { label: unescape(label) });
  for (const [, from, to] of rows.map((row) => EDGE.exec(row)).filter(Boolean)) {
    if (nodes.has(from) && nodes.has(to)) edges.push({ from: nodes.get(from), to: nodes.get(to) });
  }
  const understood = nodes.size + edges.length === rows.filter((row) => row.trim()).length;
  if (!direction || !nodes.size || !understood || rows.length > MOST_ROWS) return null;
  return draw([...nodes.values()], edges.filter((edge) => edge.from !== edge.to), direction === "LR");
}

/** Give each node a layer below those that lead to it. An edge that closes a loop runs back. */
function rank(nodes, edges) {
  const seen = new Set(), finished = [];
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const edge of edges) if (edge.from === node) visit(edge.to);
    finished.unshift(node);
  };
  nodes.forEach(visit);
  for (const edge of edges) {
    edge.back = finished.indexOf(edge.from) > finished.indexOf(edge.to);
    [edge.upper, edge.lower] = edge.back ? [edge.to, edge.from] : [edge.from, edge.to];
  }
  for (const node of finished) {
    node.layer = Math.max(0, ...edges.filter((edge) => edge.lower === node).map((edge) => edge.upper.layer + 1));
  }
  for (const node of finished.filter((one) => one.layer === 0)) { // A root sits just above what it uses.
    const below = edges.filter((edge) => edge.upper === node).map((edge) => edge.lower.layer - 1);
    if (below.length) node.layer = Math.min(...below);
  }
}

/** The layers. A long edge gets a stop in each one that it passes, to keep it clear of nodes. */
function layered(nodes, edges) {
  const layers = [];
  const add = (node) => (layers[node.layer] ??= []).push(Object.assign(node, { above: [], below: [] }));
  nodes.forEach(add);
  for (const edge of edges) {
    edge.stops = [edge.upper];
    for (let layer = edge.upper.layer + 1; layer <= edge.lower.layer; layer++) {
      const stop = layer < edge.lower.layer ? { layer, breadth: 0 } : edge.lower;
      if (stop !== edge.lower) add(stop);
      stop.above.push(edge.stops.at(-1));
      edge.stops.at(-1).below.push(stop);
      edge.stops.push(stop);
    }
  }
  return layers;
}

/** Move each node towards its neighbours, sweeping down and up. `across` is its place in its layer. */
function arrange(layers) {
  const pull = (layer, neighbours, reorder) => {
    for (const node of layer) node.wish = neighbours(node).length ? mean(neighbours(node).map((one) => one.across)) : node.across ?? 0;
    if (reorder) layer.sort((a, b) => a.wish - b.wish);
    const gap = (a, b) => (a.breadth + b.breadth) / 2 + (a.breadth && b.breadth ? 18 : 13);
    // The mean of pushing overlaps right and pushing them left keeps a crowd centred on its wish.
    layer.forEach((node, i) => (node.high = Math.max(node.wish, i ? layer[i - 1].high + gap(layer[i - 1], node) : -Infinity)));
    layer.toReversed().forEach((node, i, all) => (node.low = Math.min(node.wish, i ? all[i - 1].low - gap(all[i - 1], node) : Infinity)));
    for (const node of layer) node.across = (node.high + node.low) / 2;
  };
  for (let sweep = 0; sweep < 6; sweep++) {
    for (const layer of layers) pull(layer, (node) => node.above, true);
    for (const layer of layers.toReversed()) pull(layer, (node) => node.below, true);
  }
  for (let sweep = 0; sweep < 6; sweep++) for (const layer of layers) pull(layer, (node) => [...node.above, ...node.below], false);
}

function draw(nodes, edges, sideways) {
  const ruler = Object.assign(h("canvas").getContext("2d"), { font: `13px ${getComputedStyle(document.body).fontFamily}` });
  for (const node of nodes) {
    node.width = ruler.measureText(node.label).width + 2 * PADDING;
    [node.breadth, node.depth] = sideways ? [HEIGHT, node.width] : [node.width, HEIGHT];
  }
  rank(nodes, edges);
  const layers = layered(nodes, edges);
  arrange(layers);

  const all = layers.flat();
  const first = Math.min(...all.map((node) => node.across - node.breadth / 2)) - MARGIN;
  const breadth = Math.max(...all.map((node) => node.across + node.breadth / 2)) + MARGIN - first;
  let along = MARGIN - BETWEEN;
  for (const layer of layers.filter(Boolean)) {
    const depth = Math.max(...layer.map((node) => node.depth ?? 0));
    for (const node of layer) Object.assign(node, { along: along + BETWEEN + depth / 2, band: depth / 2, across: node.across - first });
    along += BETWEEN + depth;
  }
  const at = (across, down) => (sideways ? [down, across] : [across, down]);

  /** Edges leave and reach a node side by side, in the order of where they go. */
  function port(node, edge, end) {
    if (!node.breadth) return node.across;
    const next = (one) => one.stops.at(end === "upper" ? 1 : -2).across;
    const shared = edges.filter((one) => one[end] === node).sort((a, b) => next(a) - next(b));
    const step = Math.min(14, (node.breadth - 12) / shared.length);
    return node.across + (shared.indexOf(edge) - (shared.length - 1) / 2) * step;
  }

  for (const edge of edges) {
    const { upper, lower, stops } = edge;
    const places = stops.map((stop, index) => port(stop, edge, index ? "lower" : "upper"));
    const [top, bottom] = [upper.along - upper.band + upper.depth, lower.along - lower.band];
    const curves = stops.slice(1).map((stop, index) => {
      const [from, to] = [stops[index].along + stops[index].band + 5, stop.along - stop.band - 5];
      const middle = (from + to) / 2;
      return `L${at(places[index], from)}C${at(places[index], middle)} ${at(places[index + 1], middle)} ${at(places[index + 1], to)}`;
    });
    const [tip, side, tail] = edge.back ? [top, places[0], top + 7] : [bottom, places.at(-1), bottom - 7];
    edge.shape = svg("g", { class: "edge" },
      svg("path", { d: `M${at(places[0], top)}${curves.join("")}L${at(places.at(-1), bottom)}` }),
      svg("polygon", { points: [at(side, tip), at(side - 3.5, tail), at(side + 3.5, tail)].join(" ") }));
  }

  const stress = (node) => {
    const own = edges.filter((edge) => edge.from === node || edge.to === node);
    const lit = new Set([node, ...own, ...own.flatMap((edge) => edge.stops)]);
    for (const part of [...nodes, ...edges]) part.shape.classList.toggle("dimmed", Boolean(node) && !lit.has(part));
  };
  for (const node of nodes) {
    const [x, y] = at(node.across, node.along - node.band + node.depth / 2);
    node.shape = svg("g", { class: "node", onpointerenter: () => stress(node), onpointerleave: () => stress(null) },
      svg("rect", { x: x - node.width / 2, y: y - HEIGHT / 2, width: node.width, height: HEIGHT, rx: 7 }),
      svg("text", { x, y }, node.label));
  }

  const [width, height] = at(breadth, along + MARGIN);
  const spoken = edges.map(({ from, to }) => `${from.label} to ${to.label}`).join("; ");
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Diagram. ${spoken}` },
    [...edges, ...nodes].map((part) => part.shape));
  picture.style.width = `clamp(${width * SMALLEST_SCALE}px, 100%, ${width}px)`;
  return h("figure.diagram", { tabindex: 0 }, picture);
}
