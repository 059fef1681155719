// The agents' figures, and the one that is selected. Replicas go by their shared name.

let agents = new Map();
let instancesOf = new Map();
let selected = "";

const isShown = (name) => name.toLowerCase().includes(byId("filter").value.trim().toLowerCase());
const moodOf = (agent) => (!agent.healthy ? "bad" : agent.state === "running" ? "good" : "held");
const stateOf = (agent) => (!agent.healthy && agent.state === "running" ? "unhealthy" : agent.state);

function takeAgents(listed, wiring) {
  const now = performance.now();
  for (const agent of listed) {
    // A refresh after a click may come too soon to tell a rate.
    const { sample = { at: now, handled: agent.handled }, rate = 0 } = agents.get(agent.name) ?? {};
    const isDue = now - sample.at > 500;
    agent.rate = isDue ? (1000 * Math.max(0, agent.handled - sample.handled)) / (now - sample.at) : rate;
    agent.sample = isDue ? { at: now, handled: agent.handled } : sample;
  }
  agents = new Map(listed.map((agent) => [agent.name, agent]));
  instancesOf = new Map(wiring.nodes.map((node) => [node.name, node.instances]));
  if (sumOf(selected)) return;
  const first = listed.find((agent) => agent.role === null) ?? listed[0];
  select(wiring.nodes.find((node) => node.instances.includes(first.name))?.name ?? "");
}

function sumOf(name) {
  const instances = (instancesOf.get(name) ?? []).map((each) => agents.get(each)).filter(Boolean);
  if (instances.length === 0) return null;
  const worst = ["bad", "held", "good"].flatMap((mood) => instances.filter((each) => moodOf(each) === mood))[0];
  const sum = { ...worst, mood: moodOf(worst), state: stateOf(worst) };
  for (const key of ["rate", "queued", "handled", "dead_letters", "restarts", "reloads"])
    sum[key] = instances.reduce((total, each) => total + each[key], 0);
  return sum;
}

function select(name) {
  if (name === selected) return;
  selected = name;
  openTalk(name);
  showFigures();
  showSelected();
}

function showSelected() {
  const sum = sumOf(selected);
  if (!sum) return;
  setText(byId("agent-name"), selected);
  const facts = [
    ["State", sum.reason ? `${sum.state}: ${sum.reason}` : sum.state, sum.mood],
    ["Build", `${sum.plugin} ${sum.version} ${sum.build ?? ""}`],
    ["Mail", `${sum.handled.toLocaleString("en")} handled, ${sum.queued.toLocaleString("en")} queued, ${counted(sum.dead_letters, "dead letter")}`],
    ["Changes", `${counted(sum.reloads, "reload")}, ${counted(sum.restarts, "restart")}`],
  ];
  const homes = new Set(instancesOf.get(selected).map((each) => agents.get(each)?.node).filter(Boolean));
  if (homes.size > 0) facts.push(["Node", [...homes].join(", ")]);
  const cells = facts.flatMap(([term, text, mood]) => [["dt", term, term], ["dd", `of ${term}`, text, mood]]);
  showList(byId("facts"), cells, (cell) => cell[1], ([tag]) => element(tag), (node, [, , text, mood = ""]) => {
    setText(node, text);
    node.className = mood;
  });
}

function showAgents() {
  const all = [...agents.values()];
  const total = (key) => all.reduce((sum, agent) => sum + agent[key], 0);
  const unhealthy = all.filter((agent) => !agent.healthy).length;
  setText(byId("summary"), `${counted(all.length, "agent")}${unhealthy ? `, ${unhealthy} unhealthy` : ""} · ` +
    `${compact(total("rate"))} messages a second · ${compact(total("queued"))} queued`);
  const newRow = () => element("tr", {}, ...Array.from({ length: 10 }, () => element("td")));
  showList(byId("agent-rows"), all.filter((agent) => isShown(agent.name)), (agent) => agent.name, newRow, (row, agent) => {
    const counts = ["queued", "handled", "dead_letters", "restarts", "reloads"].map((key) => agent[key].toLocaleString("en"));
    [agent.node ? `${agent.name} on ${agent.node}` : agent.name, `${agent.plugin} ${agent.version}`, agent.build ?? "", stateOf(agent), compact(agent.rate), ...counts]
      .forEach((text, index) => setText(row.cells[index], text));
    row.cells[3].className = moodOf(agent);
  });
}

for (const [verb, done] of Object.entries({ pause: "Paused", resume: "Resumed", reload: "Reloaded" })) {
  byId(verb).addEventListener("click", reporting(async () => {
    const name = selected;
    await api(`agents/${encodeURIComponent(name)}/${verb}`, {});
    notify(`${done} ${name}`);
    await refresh();
  }));
}

