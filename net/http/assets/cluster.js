// What the page knows of the cluster. Every request goes to the node that served the page, which passes it on.

const LAGGING_MS = 1000;
const PATIENCE_MS = 5000;

/** Throws an Error that holds the server's explanation. */
export async function request(method, segments, node) {
  if (segments.some((segment) => /^\.{1,2}$/.test(segment))) throw new Error("A browser cannot send . or .. as a name.");
  // The page's own address may hold a password, which fetch refuses.
  const url = new URL(`v1/${segments.map(encodeURIComponent).join("/")}`, location.origin + location.pathname);
  if (node !== undefined) url.searchParams.set("node", node);
  const response = await fetch(url, { method, cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  const body = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(body.detail);
  return body;
}

/** Each member has an `id`, which is its name, and its own `status` and `facts`, or a `failure` if it did not answer. */
export class Cluster {
  home = null;
  failure = null;
  members = [];

  async refresh(key) {
    try {
      this.home = await request("GET", ["status"]);
      this.failure = null;
    } catch (error) {
      this.failure = error.message;
      return;
    }
    const known = new Map(this.members.map((member) => [member.id, member]));
    this.members = this.home.members.map(({ name }, index) =>
      Object.assign(known.get(name) ?? { id: name }, { colour: `series-${index % 6}` }),
    );
    // A member that hangs must not hold up the others.
    const patience = new Promise((resolve) => setTimeout(resolve, 400));
    await Promise.race([Promise.all(this.members.map((member) => this.#ask(member, key))), patience]);
  }

  async #ask(member, key) {
    if (member.isBusy) return;
    member.isBusy = true;
    try {
      const status = member.id === this.home.name ? this.home : await request("GET", ["status"], member.id);
      Object.assign(member, { status, answeredAt: performance.now(), failure: null });
      member.facts = key && (await request("GET", ["keys", key], member.id).catch(({ message }) => ({ key, message })));
    } catch (error) {
      Object.assign(member, { status: null, facts: null, failure: error.message });
    }
    member.isBusy = false;
  }

  get answering() {
    return this.members.filter((member) => member.status);
  }

  /** Counts the writes that some node holds and this member lacks. */
  writesBehind(member) {
    const lacking = new Map();
    for (const other of this.answering) {
      for (const [writer, writes] of Object.entries(other.status.writes_by_writer)) {
        const missing = writes - (member.status.writes_by_writer[writer] ?? 0);
        lacking.set(writer, Math.max(missing, lacking.get(writer) ?? 0));
      }
    }
    return [...lacking.values()].reduce((sum, missing) => sum + missing, 0);
  }

  /** A node's figure for a member that it has no link to is stale, and counts only if nothing connects the two. */
  lagMs(member, groups) {
    const isBehind = this.writesBehind(member) > 0;
    const group = groups.find((members) => members.includes(member));
    const lags = this.answering.map((other) => {
      const view = viewOf(other, member);
      return view && (view.reachable || (isBehind && !group.includes(other))) ? view.lag_ms : 0;
    });
    return Math.max(...lags);
  }

  get links() {
    return this.members.flatMap((from, index) => this.members.slice(index + 1).map((to) => linkBetween(from, to)));
  }

  /** The answering members, grouped by who can reach whom over any path. */
  get groups() {
    const ungrouped = new Set(this.answering);
    const groups = [];
    for (const first of ungrouped) {
      const group = [first];
      ungrouped.delete(first);
      for (const member of group) {
        for (const other of ungrouped) if (linkBetween(member, other).works && ungrouped.delete(other)) group.push(other);
      }
      groups.push(group);
    }
    return groups;
  }
}

const viewOf = (viewer, member) => viewer.status?.members.find(({ name }) => name === member.id);

function linkBetween(from, to) {
  const ends = [
    { node: from, other: to, view: viewOf(from, to) },
    { node: to, other: from, view: viewOf(to, from) },
  ].filter((end) => end.view);
  const cutEnds = ends.filter(({ view }) => view.cut);
  const works = cutEnds.length === 0 && ends.length > 0 && ends.every(({ view }) => view.reachable);
  const lags = ends.some(({ view }) => view.lag_ms > LAGGING_MS);
  const state = works ? (lags ? "lagging" : "up") : cutEnds.length > 0 ? "cut" : "down";
  // One end is enough to cut a link, but every end that did must heal it.
  const switches = state === "cut" ? cutEnds : ends.filter(({ node }) => node.status.faults_allowed).slice(0, 1);
  return { id: `${from.id} ${to.id}`, from, to, state, works, switches };
}

export const toggleLink = ({ state, switches }) =>
  Promise.all(switches.map(({ node, other }) => request(state === "cut" ? "DELETE" : "PUT", ["cuts", other.id], node.id)));
