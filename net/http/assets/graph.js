// The members on a ring, and the links between them.
import { toggleLink } from "./cluster.js";
import { byId, keepChildren, number, setAttributes, setText, shortened, svg } from "./page.js";

const BOX = { width: 124, height: 52 };
/** In larger clusters, the links that are up would hide the others. */
const MOST_FULLY_DRAWN = 12;
const MARKS = { up: "", lagging: "M0 -5V0L3 3", cut: "M-4 -4L4 4M4 -4L-4 4", down: "M-4 0H4" };

function places(members) {
  const count = members.length;
  const radius = count === 1 ? 0 : Math.max(count <= 3 ? 124 : 116, count * 19);
  return new Map(
    members.map((member, index) => {
      const angle = count === 2 ? Math.PI * (index - 0.5) : (2 * Math.PI * index) / count;
      return [member, { x: 1.3 * radius * Math.sin(angle), y: -radius * Math.cos(angle) }];
    }),
  );
}

function frame(points) {
  const span = (axis, room, least) => {
    const values = points.map((point) => point[axis]);
    const size = Math.max(least, Math.max(...values) - Math.min(...values) + room);
    return [(Math.max(...values) + Math.min(...values) - size) / 2, size];
  };
  const [[left, width], [top, height]] = [span("x", BOX.width + 8, 400), span("y", BOX.height + 8, 240)];
  return `${left} ${top} ${width} ${height}`;
}

function createLink(act) {
  const element = svg("g", {}, svg("title"), svg("line", { class: "reach" }), svg("line", { class: "wire" }));
  element.append(svg("g", { class: "handle" }, svg("circle", { r: 12 }), svg("path")));
  element.onclick = () => element.link.switches.length > 0 && act(() => toggleLink(element.link));
  element.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    element.onclick();
  };
  return element;
}

function updateLink(element, link, place) {
  const [from, to] = [place.get(link.from), place.get(link.to)];
  const [title, reach, wire, handle] = element.children;
  const isSwitch = link.switches.length > 0;
  const action = isSwitch ? (link.state === "cut" ? ". Heal it" : ". Cut it") : "";
  element.link = link;
  setAttributes(element, { class: `link ${link.state}`, role: isSwitch ? "button" : "img", tabindex: isSwitch ? 0 : null });
  setText(title, `The link between ${link.from.id} and ${link.to.id} is ${link.state}${action}`);
  for (const line of [reach, wire]) setAttributes(line, { x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  // Links through the centre would all have their handles in one spot.
  const share = place.size > 2 && Math.hypot(from.x + to.x, from.y + to.y) < 1 ? 0.36 : 0.5;
  handle.setAttribute("transform", `translate(${from.x + share * (to.x - from.x)} ${from.y + share * (to.y - from.y)})`);
  handle.lastChild.setAttribute("d", MARKS[link.state]);
}

const createNode = (member) =>
  svg(
    "g",
    {},
    svg("title", {}, member.id),
    svg("rect", { ...BOX, x: -BOX.width / 2, y: -BOX.height / 2, rx: 12 }),
    svg("text", { class: member.id.length > 10 ? "name long" : "name", y: -3 }, shortened(member.id, 16)),
    svg("text", { class: "note", y: 15 }),
  );

function condition(cluster, member) {
  if (!member.status) return member.failure ? ["bad", "no answer"] : ["", "…"];
  if (member.status.disk_full) return ["bad", "disk full"];
  if (member.status.catching_up) return ["warn", "catching up"];
  const behind = cluster.writesBehind(member);
  return behind > 0 ? ["warn", `${number(behind)} behind`] : ["", "up to date"];
}

/** `act` runs a change to the cluster. */
export function drawGraph(cluster, act) {
  const place = places(cluster.members);
  const links = cluster.links.filter((link) => place.size <= MOST_FULLY_DRAWN || link.state !== "up");
  byId("graph").setAttribute("viewBox", frame([...place.values()]));
  keepChildren(byId("links"), links, () => createLink(act), (element, link) => updateLink(element, link, place));
  keepChildren(byId("nodes"), cluster.members, createNode, (element, member) => {
    const [tone, note] = condition(cluster, member);
    const { x, y } = place.get(member);
    setAttributes(element, { class: `node ${member.colour} ${tone}`, transform: `translate(${x} ${y})` });
    setText(element.lastChild, note);
  });
  let hint = links.some((link) => link.switches.length > 0) ? "Click a link to cut or heal it" : "";
  if (place.size > MOST_FULLY_DRAWN) hint = "Links that are up are not drawn";
  setText(byId("graph-hint"), hint);
}
