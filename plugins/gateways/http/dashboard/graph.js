// The wiring, drawn as columns that flow from left to right and wrap like words.

const box = { width: 156, height: 44, stepX: 194, stepY: 56, margin: 8, perColumn: 7 };
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;
let drawnWiring = "";

// Each connected part as a list of columns, senders before their receivers.
function partsOf(names, edges) {
  const receivers = new Map(names.map((name) => [name, []]));
  const neighbours = new Map(names.map((name) => [name, []]));
  for (const { from, to } of edges) {
    receivers.get(from).push(to);
    neighbours.get(from).push(to);
    neighbours.get(to).push(from);
  }
  const fed = new Set(edges.map((edge) => edge.to));
  const placed = new Set();
  const parts = [];
  for (const first of names) {
    if (placed.has(first)) continue;
    const members = new Set([first]);
    for (const member of members) for (const other of neighbours.get(member)) members.add(other);
    const columns = [];
    let layer = [...members].filter((name) => !fed.has(name));
    while (members.size > 0) {
      if (layer.length === 0) layer = [members.values().next().value]; // a ring has no start
      layer.sort(inNaturalOrder);
      for (const name of layer) placed.add(name), members.delete(name);
      for (let at = 0; at < layer.length; at += box.perColumn) columns.push(layer.slice(at, at + box.perColumn));
      layer = [...new Set(layer.flatMap((name) => receivers.get(name)))].filter((name) => members.has(name));
    }
    parts.push(columns);
  }
  return parts.sort((a, b) => b.flat().length - a.flat().length);
}

function placesFor(parts, width) {
  const perBand = Math.max(3, Math.floor((width - 2 * box.margin - box.width) / box.stepX) + 1);
  const places = new Map();
  let [column, top, rows] = [0, box.margin, 0];
  const breakBand = () => ([column, top, rows] = [0, top + rows * box.stepY + 10, 0]);
  for (const part of parts) {
    if (column > 0 && column + part.length > perBand) breakBand();
    const tallest = Math.max(...part.map((names) => names.length));
    for (const names of part) {
      if (column === perBand) breakBand();
      const offset = part.length <= perBand ? (tallest - names.length) / 2 : 0;
      names.forEach((name, row) =>
        places.set(name, { x: box.margin + column * box.stepX, y: top + (row + offset) * box.stepY }));
      rows = Math.max(rows, names.length);
      column += 1;
    }
  }
  return { places, width: (perBand - 1) * box.stepX + box.width + 2 * box.margin, height: top + rows * box.stepY };
}

function wire(from, to) {
  if (to.x > from.x) {
    const [x, y, endY] = [from.x + box.width, from.y + box.height / 2, to.y + box.height / 2];
    return `M${x} ${y}C${x + 24} ${y} ${to.x - 24} ${endY} ${to.x} ${endY}`;
  }
  const [x, y, endX] = [from.x + box.width / 2 + 12, from.y + box.height, to.x + box.width / 2 - 12];
  const [endY, pull] = to.y > from.y ? [to.y, -18] : [to.y + box.height, 14];
  return `M${x} ${y}C${x} ${y + 14} ${endX} ${endY + pull} ${endX} ${endY}`;
}

function nodeFor({ name, instances }) {
  const isTopic = instances.length === 0;
  const label = instances.length > 1 ? `${name} ×${instances.length}` : name;
  const roles = isTopic
    ? { class: "node topic", "aria-hidden": true }
    : { role: "option", onclick: () => select(name), onfocus: () => select(name) };
  return shape("g", roles,
    shape("title", {}, name),
    shape("rect", { width: box.width, height: box.height, rx: isTopic ? 22 : 7 }),
    isTopic ? "" : shape("circle", { cx: 13, cy: 15, r: 4 }),
    shape("text", { x: 24, y: isTopic ? 27 : 19 }, label.length > 16 ? `${label.slice(0, 8)}…${label.slice(-7)}` : label),
    shape("text", { x: 9, y: 36 }));
}

function drawWiring(wiring) {
  const nodes = wiring.nodes.filter((node) => isShown(node.name) || node.instances.some(isShown));
  const names = new Set(nodes.map((node) => node.name));
  const edges = wiring.edges.filter((edge) => names.has(edge.from) && names.has(edge.to));
  const room = byId("canvas").offsetWidth - 16;
  if (drawnWiring === (drawnWiring = JSON.stringify([nodes, edges, room]))) return;

  const { places, width, height } = placesFor(partsOf([...names], edges), room);
  fill(byId("graph"), { width, height }, []);
  byId("edges").classList.toggle("dense", edges.length > 60);
  byId("edges").replaceChildren(...edges.map(({ from, to, kind }) =>
    shape("path", { d: wire(places.get(from), places.get(to)), class: kind, "data-from": from, "data-to": to })));
  showList(byId("nodes"), nodes, (node) => `${node.name} ${node.instances.length}`, nodeFor, (group, node) => {
    Object.assign(group, { node, place: places.get(node.name) });
    group.setAttribute("transform", `translate(${group.place.x} ${group.place.y})`);
  });
}

function showFigures() {
  const groups = [...byId("nodes").children].filter((group) => group.node.instances.length > 0);
  const entry = groups.find((group) => group.node.name === selected) ?? groups[0];
  for (const group of groups) {
    const sum = sumOf(group.node.name);
    if (!sum) continue;
    const figures = `${sum.state === "running" ? `${compact(sum.rate)}/s` : sum.state} · ${compact(sum.queued)} queued`;
    setText(group.lastChild, figures);
    fill(group, {
      class: `node ${sum.mood}`,
      tabindex: group === entry ? 0 : -1,
      "aria-selected": group.node.name === selected,
      "aria-label": `${group.node.name}, ${figures}`,
    }, []);
  }
  for (const path of byId("edges").children)
    path.classList.toggle("near", path.dataset.from === selected || path.dataset.to === selected);
}

byId("nodes").addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    event.preventDefault();
    return byId("words").focus();
  }
  const heading = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!heading) return;
  event.preventDefault();
  const from = event.target.place;
  const distanceTo = ({ place }) => {
    const [x, y] = [place.x - from.x, place.y - from.y];
    const ahead = x * heading[0] + y * heading[1];
    return ahead > 0 ? ahead + 2 * Math.abs(x * heading[1] + y * heading[0]) : Infinity;
  };
  const reachable = [...byId("nodes").querySelectorAll("[role=option]")].filter((each) => distanceTo(each) < Infinity);
  reachable.sort((a, b) => distanceTo(a) - distanceTo(b))[0]?.focus();
});

