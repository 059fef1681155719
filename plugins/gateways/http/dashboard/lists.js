// Approvals, dead letters and traces.

const deepestIndent = 12;

const traceLink = (id) => element("button", {
  class: "link",
  type: "button",
  onclick: reporting(async () => {
    await showTrace(id);
    byId("traces").focus();
  }),
}, `trace ${id.slice(0, 8)}`);

const payloadOf = (message) =>
  (message.metadata.payload_encoding ? "(base64) " : "") + message.payload + (message.payload_cut ? "…" : "");

function showApprovals(approvals) {
  setText(byId("approvals-title"), approvals.length > 0 ? `Approvals (${approvals.length})` : "Approvals");
  showList(byId("approval-list"), approvals, (each) => `${each.id} ${each.to_agent}`, (approval) => {
    const decision = (verb, label) => element("button", {
      type: "button",
      onclick: reporting(async () => {
        await api(`approvals/${approval.id}/${verb}`, {});
        byId("approvals").focus();
        await refresh();
      }),
    }, label);
    return element("li", {},
      element("div", { class: "row" },
        element("strong", {}, `${approval.from_agent} → ${approval.to_agent}`),
        traceLink(approval.trace_id), decision("approve", "Approve"), decision("deny", "Deny")),
      element("pre", {}, approval.payload));
  });
}

async function listDeadLetters() {
  const { total, letters } = await api("dead-letters");
  setText(byId("dead-title"), total > 0 ? `Dead letters (${total.toLocaleString("en")})` : "Dead letters");
  showList(byId("dead-list"), letters, (letter) => `${letter.id} ${letter.agent}`, (letter) =>
    element("li", {},
      element("div", { class: "row" },
        element("strong", {}, `${letter.from_agent} → ${letter.agent}`),
        element("span", { class: "hint" }, timeOfDay(letter.failed_at)), traceLink(letter.trace_id)),
      element("p", { class: "bad" }, letter.reason),
      element("pre", {}, payloadOf(letter))));
}

async function listTraces(chosen = byId("trace-list").value) {
  byId("trace-list").replaceChildren(...(await api("traces")).map((trace) =>
    element("option", { value: trace.id, class: trace.failed ? "bad" : "" },
      `${timeOfDay(trace.timestamp)} ${trace.route.replace("->", "→")}: ${trace.summary}`)));
  byId("trace-list").value = chosen;
}

// A row for each message that was sent, under its cause. A request lasts until its reply.
function rowsOf(messages) {
  const rows = new Map();
  const roots = [];
  for (const message of messages) {
    const cause = rows.get(message.parent_message_id);
    if (cause && (message.type === "result" || message.type === "error")) {
      cause.replies.push(message);
    } else if (message.to_agent !== "(unwired)") {
      const row = { message, replies: [], effects: [], depth: cause ? cause.depth + 1 : 0 };
      rows.set(message.id, row);
      (cause?.effects ?? roots).push(row);
    }
  }
  const withEffects = (row) => [row, ...row.effects.flatMap(withEffects)];
  return roots.flatMap(withEffects);
}

function waterfallRow({ message, replies, depth }, whole) {
  const reply = replies.find((each) => !each.metadata.part);
  const isOpen = message.metadata.request && !reply;
  const taken = Math.max(0, (isOpen ? whole : (reply ?? message).elapsed_ns) - message.elapsed_ns);
  const hasFailed = reply?.type === "error" || message.dead_at.length > 0;
  const port = (message.metadata.port ?? message.to_agent) === message.to_agent ? "" : `/${message.metadata.port}`;
  const tokens = reply?.metadata.tokens ? ` (${counted(reply.metadata.tokens, "token")})` : "";
  const label = element("span", {}, `${message.from_agent} → ${message.to_agent}${port}${tokens}`);
  label.style.paddingLeft = `${12 * Math.min(depth, deepestIndent)}px`;
  const bar = element("span", { class: "bar" });
  bar.style.marginLeft = `min(${(100 * message.elapsed_ns) / whole}%, 100% - 3px)`;
  bar.style.width = `${(100 * taken) / whole}%`;
  return element("details", {},
    element("summary", { class: hasFailed ? "bad" : isOpen ? "held" : "" }, label, element("span", {}, bar),
      element("span", {}, hasFailed ? "failed" : isOpen ? "open" : reply ? duration(taken) : "sent")),
    element("pre", {}, payloadOf(message)),
    reply ? element("pre", {}, payloadOf(reply) || replies.map(payloadOf).join("")) : "");
}

let wantedTrace = "";

async function showTrace(id) {
  wantedTrace = id;
  const { total, messages } = await api(`traces/${id}`);
  if (wantedTrace !== id) return;
  const whole = Math.max(1, ...messages.map((message) => message.elapsed_ns));
  const part = total > messages.length ? `, of which the first ${messages.length} are shown` : "";
  byId("trace-list").value = id;
  byId("waterfall").replaceChildren(
    element("p", { class: "hint" }, `${id}: ${counted(total, "message")}${part}, in ${duration(whole)}`),
    ...rowsOf(messages).map((row) => waterfallRow(row, whole)));
}

byId("trace-list").addEventListener("change", reporting(() => showTrace(byId("trace-list").value)));
byId("refresh").addEventListener("click", reporting(() =>
  Promise.all([listTraces(), wantedTrace && showTrace(wantedTrace)])));
byId("retry").addEventListener("click", reporting(async () => {
  notify((await api("dead-letters/retry", {})).summary);
  await listDeadLetters();
}));

