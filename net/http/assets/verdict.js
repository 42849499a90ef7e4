// The state of the cluster in a sentence or two.
import { byId, counted, listed, setText, shortened } from "./page.js";

const MOST_NAMED = 3;

function named(members) {
  const names = members.slice(0, MOST_NAMED).map((member) => shortened(member.id, 40));
  return listed(members.length > MOST_NAMED ? [...names, `${members.length - MOST_NAMED} more`] : names);
}

const said = (members, ofOne, ofMany) => `${named(members)} ${members.length === 1 ? ofOne : ofMany}`;

function whoIsBehind(cluster) {
  const byLack = new Map();
  for (const member of cluster.answering) {
    const lack = cluster.writesBehind(member);
    if (lack > 0) byLack.set(lack, [...(byLack.get(lack) ?? []), member]);
  }
  return [...byLack]
    .sort(([a], [b]) => b - a)
    .slice(0, MOST_NAMED)
    .map(([lack, members]) => `${said(members, "is", "are")} ${counted(lack, "write")} behind`)
    .join("; ");
}

function troubles(cluster) {
  const { answering, groups } = cluster;
  const where = (holds, ofOne, ofMany) => {
    const members = answering.filter(({ status }) => holds(status));
    return members.length > 0 ? [`${said(members, ofOne, ofMany)}.`] : [];
  };
  const split = `The cluster is split: ${groups.map(named).join(" | ")}. Each side takes writes, and they merge once linked.`;
  return [
    ...(groups.length > 1 ? [split] : []),
    ...where((status) => status.disk_full, "has a full disk", "have full disks"),
    ...where((status) => status.catching_up, "is catching up", "are catching up"),
    ...where((status) => status.damage > 0, "has found damaged data", "have found damaged data"),
  ];
}

function judge(cluster) {
  if (cluster.failure) return ["bad", "The node that served this page does not answer", `${cluster.failure}. Trying again.`];
  const { answering, members, home } = cluster;
  const problems = troubles(cluster);
  const detail = problems.join(" ") || `${counted(home.keys, "key")} and ${counted(home.writes, "write")} on ${home.name}.`;
  const silent = members.filter((member) => member.failure);
  const behind = whoIsBehind(cluster);
  if (silent.length > 0) {
    return ["bad", [`${said(silent, "does", "do")} not answer`, behind].filter(Boolean).join("; "), detail];
  }
  if (answering.length < members.length) return ["", "Asking the nodes…", detail];
  if (behind) return ["warn", behind, detail];
  if (answering.some(({ status }) => status.digest !== home.digest)) return ["warn", "The nodes' data differs", detail];
  const headline = members.length === 1 ? `${home.name} is the only member` : "All agree";
  return [problems.length > 0 ? "warn" : "good", headline, detail];
}

export function drawVerdict(cluster) {
  const [tone, headline, detail] = judge(cluster);
  byId("verdict").className = tone;
  setText(byId("headline"), headline);
  setText(byId("explanation"), detail);
  document.body.classList.toggle("stale", cluster.failure !== null);
}
