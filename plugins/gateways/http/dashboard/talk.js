// The box for talking to the selected agent.

const session = `dashboard-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
const talks = new Map();

async function openTalk(name) {
  if (!talks.has(name)) talks.set(name, []);
  byId("talk").replaceChildren(...talks.get(name));
  byId("tool").replaceChildren();
  const { tools = [] } = await api(`agents/${encodeURIComponent(name)}`).catch(() => ({}));
  if (name !== selected) return;
  byId("tool").replaceChildren(...tools.map((tool) => element("option", { value: tool.name }, tool.name)));
  byId("tool").hidden = tools.length < 2;
  byId("words").placeholder = tools.length > 0 ? "Arguments, as JSON" : `Ask ${name}`;
}

async function* eventsIn(response) {
  let unread = "";
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let piece; !(piece = await reader.read()).done;) {
    const events = (unread + piece.value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const [, name, data] = event.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

async function ask(to, payload, answer) {
  let trace;
  try {
    let last;
    for await (const [name, data] of eventsIn(await request("ask", { to, payload, session, stream: true }))) {
      last = name;
      if (name === "started") trace = data.trace_id;
      if (name === "error") throw new Error(data.error.message);
      if (data.payload === undefined) continue;
      const text = data.content_type === "json" ? JSON.stringify(data.payload, null, 2) : data.payload;
      if (name !== "aside") answer.append(text);
      else if (answer.lastChild?.className === "aside") answer.lastChild.append(text);
      else answer.append(element("span", { class: "aside" }, text));
      byId("talk").scrollTop = byId("talk").scrollHeight;
    }
    if (last !== "reply") throw new Error("the answer was cut off");
  } catch (error) {
    answer.append(element("p", { class: "bad" }, error.message));
  }
  answer.removeAttribute("data-empty");
  if (!trace) return;
  answer.append(traceLink(trace));
  byId("talk").scrollTop = byId("talk").scrollHeight;
  await Promise.all([listTraces(trace), showTrace(trace)]);
}

byId("say").addEventListener("submit", reporting(async (event) => {
  event.preventDefault();
  const [words, tool] = [byId("words").value, byId("tool").value];
  byId("words").value = "";
  const turns = [element("div", { class: "mine" }, words), element("div", { "data-empty": "Waiting…" })];
  talks.get(selected).push(...turns);
  byId("talk").append(...turns);
  await ask(tool ? `${selected}/${tool}` : selected, words || (tool ? "{}" : ""), turns[1]);
}));

