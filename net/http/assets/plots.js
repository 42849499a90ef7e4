// Write rate, lag and tombstones over the last minute, one line a member.
import { byId, html, keepChildren, setChildren, setText, shortened, svg } from "./page.js";

const WINDOW_MS = 60_000;
/** A rate over less time than this would jump with every single write. */
const RATE_MS = 2000;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const duration = (ms) => (ms < 1000 ? `${compact(ms)} ms` : `${compact(Math.round(ms / 100) / 10)} s`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const most = (values) => Math.max(0, ...values);

const PLOTS = [
  { id: "rate", title: "Writes a second", note: "in all", total: sum, format: compact, least: 5 },
  { id: "lag", title: "Lag", note: "at most", total: most, format: duration, least: 500 },
  { id: "tombstones", title: "Tombstones", note: "at most", total: most, format: compact, least: 5 },
];

/** Adds to each member's `samples`. One without figures breaks the line. */
export function record(cluster) {
  const now = performance.now();
  const groups = cluster.groups;
  for (const member of cluster.members) {
    const samples = (member.samples = (member.samples ?? []).filter(({ at }) => at > now - WINDOW_MS));
    if (!member.status || cluster.failure) {
      samples.push({ at: now });
      continue;
    }
    const { writer, writes_by_writer, tombstones } = member.status;
    const [at, written] = [member.answeredAt, writes_by_writer[writer] ?? 0];
    if (samples.at(-1)?.at >= at) continue;
    const earlier = samples.findLast((sample) => sample.at <= at - RATE_MS) ?? samples[0];
    const rate = earlier?.writer === writer ? (1000 * (written - earlier.written)) / (at - earlier.at) : undefined;
    samples.push({ at, writer, written, rate, tombstones, lag: cluster.lagMs(member, groups) });
  }
}

function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 5, 10].find((step) => step * unit >= value);
}

function line(member, plot, top, now) {
  let path = "";
  let isDrawing = false;
  for (const { at, [plot.id]: value } of member.samples) {
    if (value !== undefined) path += `${isDrawing ? "L" : "M"}${100 - (100 * (now - at)) / WINDOW_MS} ${100 - (100 * value) / top}`;
    isDrawing = value !== undefined;
  }
  return svg("path", { class: member.colour, d: path });
}

const createPlot = ({ title, note }) =>
  html(
    "figure",
    {},
    html("figcaption", {}, html("span", {}, title), html("strong"), html("small", {}, note)),
    html("div", {}, html("small"), svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true })),
  );

export function drawPlots({ members }) {
  const now = performance.now();
  keepChildren(byId("plots"), PLOTS, createPlot, (figure, plot) => {
    const values = members.map(({ samples }) => samples.map((sample) => sample[plot.id] ?? 0));
    const top = roundedUp(Math.max(plot.least, ...values.map(most)));
    setText(figure.querySelector("strong"), plot.format(Math.round(plot.total(values.map((series) => series.at(-1) ?? 0)))));
    setText(figure.querySelector(":scope > div small"), plot.format(top));
    figure.querySelector("svg").replaceChildren(...members.map((member) => line(member, plot, top, now)));
  });
  const shown = members.length <= 6 ? members : [];
  setChildren(byId("series"), shown.map((member) => html("li", { class: member.colour }, shortened(member.id, 20))));
}
