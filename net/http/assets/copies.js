// One key as each node holds it, with the rows lined up.
import { request } from "./cluster.js";
import { byId, html, keepChildren, number, setChildren, setText } from "./page.js";

const USUAL_ROWS = 8;
const UNITS = { likes: "like", none: "like", set: "member", "grow-only set": "member", hash: "field" };
const KINDS_WITH_VALUES = new Set(["text", "counter", "counter-tombstone"]);
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" }).format;

const slotsOf = (facts, name) => facts.slots.filter((slot) => slot.member === name);

/** Nodes collect tombstones at different moments, which is no disagreement. */
const signature = (slots) =>
  slots
    .filter(({ kind }) => !kind.endsWith("tombstone"))
    .map(({ kind, writer, time }) => `${kind} ${writer} ${time}`)
    .sort()
    .join();

/** A row for each name on any node; null stands for the key itself. The newest first. */
function rowsOf(copies) {
  const latest = new Map();
  for (const { member, at } of copies.flatMap((facts) => facts.slots)) latest.set(member, Math.max(at, latest.get(member) ?? 0));
  return [...latest]
    .sort(([, a], [, b]) => b - a)
    .map(([name]) => ({ name, differs: new Set(copies.map((facts) => signature(slotsOf(facts, name)))).size > 1 }));
}

function shownValue({ kind, value }) {
  if (kind === "deadline") return value === "never" ? value : new Date(Number(value)).toLocaleString();
  return KINDS_WITH_VALUES.has(kind) ? value : "";
}

function fact(slot) {
  const value = shownValue(slot);
  return html(
    "span",
    { class: "fact" },
    ...(value ? [html("bdi", { class: "value", title: value }, value)] : []),
    html("span", { class: `kind ${slot.kind}` }, slot.kind),
    html("small", { title: `${slot.node}, ${new Date(slot.at).toLocaleString()}` }, `${slot.node} ${clock(slot.at)}`),
  );
}

function row({ name, differs }, facts) {
  const slots = slotsOf(facts, name);
  return html(
    "li",
    { class: `${differs ? "differs" : ""} ${slots.length === 0 ? "absent" : ""}` },
    name === null ? html("em", {}, "the key") : html("bdi", { title: name }, name),
    html("span", { class: "facts" }, ...(slots.length > 0 ? slots.map(fact) : [html("small", {}, "not here")])),
  );
}

function createCard({ id }, act) {
  const button = (label, method) => {
    const element = html("button", { type: "button", class: label.toLowerCase(), "aria-label": `${label} on ${id}` }, label);
    element.onclick = () => act(() => request(method, ["posts", byId("key").value, "likes", byId("user").value], id));
    return element;
  };
  return html(
    "article",
    {},
    html("h3", { title: id }, id),
    html("div", { class: "summary" }, html("strong"), html("span"), button("Like", "PUT"), button("Unlike", "DELETE")),
    html("ul"),
  );
}

function updateCard(card, member, facts, rows) {
  const unit = UNITS[facts?.type];
  card.className = member.colour;
  setText(card.querySelector("strong"), unit ? number(facts.size) : (facts?.type ?? "–"));
  setText(card.querySelector(".summary span"), unit ? `${unit}${facts.size === 1 ? "" : "s"}` : "");
  for (const button of card.querySelectorAll("button")) button.disabled = unit !== "like";
  const remark = member.failure ?? member.facts?.message ?? (facts ? "Nothing is stored under this key." : "");
  const items = facts && rows.length > 0 ? rows.map((each) => row(each, facts)) : [html("li", { class: "remark" }, remark)];
  setChildren(card.lastChild, items);
}

/** `act` runs a change to the cluster. */
export function drawCopies({ members }, act) {
  const factsOf = ({ facts }) => (facts?.slots && facts.key === byId("key").value ? facts : null);
  const copies = members.map(factsOf).filter(Boolean);
  const rows = rowsOf(copies);
  const more = byId("more");
  const showsAll = more.getAttribute("aria-expanded") === "true";
  const chosen = new Set([...rows].sort((a, b) => b.differs - a.differs).slice(0, showsAll ? rows.length : USUAL_ROWS));
  const shown = rows.filter((each) => chosen.has(each));
  keepChildren(byId("copies"), members, (member) => createCard(member, act), (card, member) =>
    updateCard(card, member, factsOf(member), shown),
  );

  const isPartial = copies.some((facts) => facts.truncated);
  more.hidden = rows.length <= USUAL_ROWS;
  setText(more, showsAll ? "Show fewer" : `Show ${isPartial ? "a sample of" : "all"} ${rows.length}`);
  const differs = rows.some((each) => each.differs) || copies.some((facts) => facts.size !== copies[0].size);
  const agreement = copies.length === members.length && copies.length > 1 ? "The copies agree" : "";
  byId("key-verdict").className = differs ? "warn" : "good";
  setText(byId("key-verdict"), differs ? "The copies differ" : agreement);
}
