// The explorer: from its address to what it shows, and from keys to its address and its marks.

// Milliseconds between looks at the server, and from a keystroke to its search.
const POLL_MS = 1500;
const TYPING_MS = 150;

// Another list starts at its top, so that the next clip is its first.
const TOP = { page: null, clip: null };

const grid = new Grid((clip) => go({ clip }));
const detail = new Detail();
// The query of the list that is on show, its pages, and the promise that it arrives.
let listed = { query: null, pages: 1 };
let status = {};

async function render() {
  const { clip, beside = "", ...filters } = address.read();
  showFilters(filters);
  const opened = detail.open(clip, beside, filters.sort ?? "");
  await updateList();
  grid.highlight(address.read().clip);
  await opened;
}

// Resolves once the grid holds what the address asks for.
function updateList() {
  const { clip, beside, ...filters } = address.read();
  const query = JSON.stringify(filters);
  if (query !== listed.query) {
    listed.query = query;
    const show = (found) => query === listed.query && showList(found, filters.sort);
    listed.arrival = ask("clips", filters).then(show, complain);
  }
  return listed.arrival;
}

function showList({ clips, total, first, page, pages }, sort) {
  complain(null);
  listed = { ...listed, page, pages };
  grid.show(clips, sort);
  const range = pages > 1 ? `${first + 1} to ${first + clips.length} of ` : "";
  const hint = total ? ". Click one to watch it." : " to show.";
  byId("found").textContent = range + counted(total, "clip") + hint;
  byId("earlier").hidden = page <= 1;
  byId("later").hidden = page >= pages;
}

// Back undoes a change of the list, but not each step from clip to clip.
function go(changes, isStep = !("clip" in changes || "beside" in changes)) {
  address.write(changes, isStep);
  if ("page" in changes) byId("list").scrollTop = 0;
  return render();
}

// Shows the clips after or before those of the grid, and returns the nearest one's card, if any.
async function turnPage(by) {
  const { page } = listed;
  if (page + by < 1 || page + by > listed.pages) return undefined;
  if (by > 0) {
    // Marked clips may have left the list, and those that moved up must not be skipped.
    const seen = new Set(grid.cards.map(({ clip }) => clip.id));
    listed.query = null;
    await render();
    const unseen = grid.cards.find(({ clip }) => !seen.has(clip.id));
    unseen?.scrollIntoView({ block: "start" });
    if (unseen) return unseen;
  }
  await go({ page: page + by });
  return grid.cards.at(by > 0 ? 0 : -1);
}

async function step(by) {
  await updateList();
  const from = grid.indexOf(address.read().clip);
  const card = grid.cards[from < 0 ? 0 : from + by] ?? (await turnPage(by));
  // Not awaited, so that holding the key skips ahead.
  if (card) go({ clip: card.clip.id });
}

function showStatus(now) {
  status = now;
  const { done, total, marked } = now;
  const share = `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  byId("progress").textContent = done < total ? `Measuring: ${share} so far` : "";
  byId("marked").textContent = `${marked.bad} marked bad, ${marked.good} good.`;
}

async function judge(route, body) {
  const judged = await ask(route, {}, body).catch((error) => {
    throw new Error(`The mark was not saved: ${error.message}`);
  });
  complain(null);
  showStatus({ ...status, marked: judged.marked });
  if (!judged.id) return;
  for (const clip of judged.verdicts) grid.judge(clip);
  detail.judge(judged);
  // What was undone comes into view.
  if (route === "undo") go({ clip: judged.id });
}

function mark(verdict) {
  const id = address.read().clip;
  return id && judge("mark", { id, verdict, span: verdict && detail.span() });
}

const keys = {
  j: () => step(1),
  k: () => step(-1),
  b: () => mark("bad"),
  g: () => mark("good"),
  x: () => mark(null),
  u: () => judge("undo", {}),
  i: () => detail.setEnd("start"),
  e: () => detail.setEnd("end"),
  "/": () => controls[0].select(),
  Escape: () => (detail.span() ? detail.judge({}) : go({ clip: null })),
};
for (const { dataset } of document.querySelectorAll("[data-beside]")) {
  keys[dataset.key] = () => void go({ beside: dataset.beside });
}

// One at a time, so that a mark lands on the clip that the keys before it led to.
let pressed = Promise.resolve();
function press(key) {
  pressed = pressed.then(keys[key]).catch(complain);
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (!keys[key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  press(key);
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", () => press(button.dataset.key));
}
for (const control of controls) {
  const isTyped = control.tagName === "INPUT";
  control.addEventListener("input", () => {
    address.write({ ...TOP, [control.name]: control.value }, !isTyped);
    clearTimeout(control.timer);
    control.timer = setTimeout(() => go({ page: null }, false), isTyped ? TYPING_MS : 0);
  });
}
const clicks = {
  worst: ({ sort }) => ({ ...TOP, sort: sort === "worst" ? null : "worst", reverse: null }),
  reverse: ({ reverse }) => ({ ...TOP, reverse: reverse ? null : 1 }),
};
for (const [id, changes] of Object.entries(clicks)) {
  byId(id).addEventListener("click", () => go(changes(address.read()), true));
}
byId("earlier").addEventListener("click", () => turnPage(-1));
byId("later").addEventListener("click", () => turnPage(1));
addEventListener("popstate", render);

async function showOverview() {
  const overview = await ask("overview");
  const count = (state) => overview.facets.state.find(([own]) => own === state)?.[1] ?? 0;
  const others = ["set_aside", "refused"]
    .filter(count)
    .map((state) => `${count(state).toLocaleString("en")} ${state.replace("_", " ")}`);
  byId("counts").textContent = [counted(count("kept"), "clip"), ...others].join(", ");
  byId("name").textContent = overview.name;
  document.title = `${overview.name} · posemill`;
  byId("advice").textContent = overview.rebuild[0];
  byId("rebuild").textContent = overview.rebuild[1];
  fillFilters(overview);
  showFilters(address.read());
}

// Follows a rebuilt dataset, and measures as they come in.
async function poll() {
  const before = status;
  showStatus(await ask("status"));
  const isNew = status.generation !== before.generation;
  const hasGrown = status.done !== before.done;
  if (!isNew && !hasGrown) return;
  if (isNew) {
    detail.asked = null;
    grid.show([]);
  }
  // Until all are measured, the list does not shift under someone who steps through it.
  if (isNew || !address.read().clip || status.done === status.total) listed.query = null;
  await Promise.all([render(), showOverview()]);
}

for (let earlier = null; ; ) {
  const failure = await poll().catch((error) => error);
  if (failure || earlier) complain(failure);
  earlier = failure;
  await new Promise((wake) => setTimeout(wake, POLL_MS));
}
