import { Cluster } from "./cluster.js";
import { drawCopies } from "./copies.js";
import { drawGraph } from "./graph.js";
import { byId, setText } from "./page.js";
import { drawPlots, record } from "./plots.js";
import { drawVerdict } from "./verdict.js";

const REFRESH_MS = 500;
/** Large clusters are asked less often. */
const REFRESH_MS_PER_MEMBER = 50;
const ERROR_SHOWN_MS = 8000;

const cluster = new Cluster();
let errorTimer;

async function refresh() {
  await cluster.refresh(byId("key").value);
  drawVerdict(cluster);
  if (!cluster.home) return;
  document.title = `Tally · ${cluster.home.name}`;
  setText(byId("home"), `${cluster.home.version} · served by ${cluster.home.name}`);
  record(cluster);
  drawGraph(cluster, act);
  drawPlots(cluster);
  drawCopies(cluster, act);
}

async function act(change) {
  const notice = byId("error");
  clearTimeout(errorTimer);
  notice.hidden = true;
  try {
    await change();
  } catch (error) {
    notice.hidden = false;
    notice.textContent = error.message;
    errorTimer = setTimeout(() => (notice.hidden = true), ERROR_SHOWN_MS);
  }
  await refresh();
}

async function keepRefreshing() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepRefreshing, Math.max(REFRESH_MS, cluster.members.length * REFRESH_MS_PER_MEMBER));
  }
}

function takeKeyFromAddress() {
  byId("key").value = new URLSearchParams(location.hash.slice(1)).get("key") ?? byId("key").value;
}

byId("key").onchange = () => location.replace(`#${new URLSearchParams({ key: byId("key").value })}`);
byId("more").onclick = ({ target }) => {
  target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") !== "true");
  drawCopies(cluster, act);
};
window.onhashchange = takeKeyFromAddress;
takeKeyFromAddress();
keepRefreshing();
