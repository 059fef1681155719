// Signing in, the theme, and keeping the page up to date.

let latestWiring = { nodes: [], edges: [] };
let deadLettersSeen = -1;

function showBoard(isSignedIn) {
  byId("board").hidden = byId("sections").hidden = !isSignedIn;
  byId("sign-in").hidden = isSignedIn;
}

function draw() {
  drawWiring(latestWiring);
  showFigures();
  showSelected();
  showAgents();
}

async function refresh() {
  const [listed, wiring, approvals] = await Promise.all([api("agents"), api("wiring"), api("approvals")]);
  const isFirst = byId("board").hidden;
  showBoard(true);
  takeAgents(listed, (latestWiring = wiring));
  draw();
  showApprovals(approvals);
  // These read the journal, so not at every beat.
  const deadLetters = listed.reduce((sum, agent) => sum + agent.dead_letters, 0);
  if (deadLettersSeen !== (deadLettersSeen = deadLetters)) await listDeadLetters();
  if (isFirst) await listTraces();
}

async function beat() {
  try {
    if (!document.hidden && byId("sign-in").hidden) await refresh();
  } catch (error) {
    if (error.status === 401 || error.status === 403) {
      showBoard(false);
      byId("token").focus();
    } else {
      setText(byId("summary"), `Out of date: ${error.status ? error.message : "the host does not answer"}`);
    }
  }
  setTimeout(beat, 1000);
}

byId("sign-in").addEventListener("submit", reporting(async (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  await refresh();
  notify("");
  byId("filter").focus();
}));

byId("theme").addEventListener("click", () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (document.documentElement.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", (document.documentElement.dataset.theme = next));
});

byId("filter").addEventListener("input", draw);
addEventListener("resize", () => byId("board").hidden || draw());
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
beat();
