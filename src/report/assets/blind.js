// A blind study: goes through the pairs, keeps the answers in the browser, and saves them as a file.

const study = JSON.parse(document.getElementById("study").textContent);
const { viewer } = document.querySelector(".viewer");
const rows = [...document.querySelectorAll(".blind-question")];
const element = (id) => document.getElementById(id);
const STORE = `posemill-blind-${study.id}`;
const CHOICE_KEYS = { 1: "left", 0: "same", 2: "right" };

let state = stored() ?? fresh();
// The question that a digit answers. Past the last, none is.
let current = 0;

function fresh() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(8))];
  const id = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const answers = study.shows.map(() => rows.map(() => null));
  return { viewer: id, revision: 0, saved: null, pair: 0, answers };
}

function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORE));
  } catch {
    return null;
  }
}

function keep() {
  try {
    localStorage.setItem(STORE, JSON.stringify(state));
  } catch {
    element("unkept").hidden = false;
  }
  refresh();
}

const isAnswered = (answers) => !answers.includes(null);

function firstOpen() {
  const answers = state.answers[state.pair];
  return isAnswered(answers) ? rows.length : answers.indexOf(null);
}

function refresh() {
  const answers = state.answers[state.pair];
  rows.forEach((row, index) => {
    row.setAttribute("aria-current", index === current);
    for (const button of row.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.value === answers[index]);
    }
  });
  const [done, all] = [state.answers.filter(isAnswered).length, study.shows.length];
  const isSaved = state.saved === state.revision;
  element("progress").textContent = `${done} of ${all} answered`;
  element("back").disabled = state.pair === 0;
  element("next").disabled = nextPair() === null;
  element("next").classList.toggle("due", isAnswered(answers) && done < all);
  element("save").classList.toggle("due", done === all && !isSaved);
  element("save").disabled = state.revision === 0;
  element("saved").hidden = !isSaved;
}

// After the last pair comes the first that was skipped, if any was.
function nextPair() {
  if (state.pair + 1 < study.shows.length) return state.pair + 1;
  const open = state.answers.findIndex((answers) => !isAnswered(answers));
  return open >= 0 && open !== state.pair ? open : null;
}

function showPair() {
  current = firstOpen();
  viewer.show(study.shows[state.pair]);
}

function goTo(pair) {
  if (pair === null || pair < 0) return;
  state.pair = pair;
  showPair();
  keep();
}

function answer(question, choice) {
  if (question >= rows.length) return;
  state.answers[state.pair][question] = choice;
  state.revision += 1;
  current = firstOpen();
  keep();
}

function pick(step) {
  current = Math.max(0, Math.min(current + step, rows.length - 1));
  refresh();
}

function save() {
  const { viewer: id, revision, answers } = state;
  const text = JSON.stringify({ study: study.id, viewer: id, revision, answers });
  const href = URL.createObjectURL(new Blob([text, "\n"], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: `answers-${id}.json` }).click();
  state.saved = revision;
  keep();
}

function goOn() {
  if (state.pair + 1 === study.shows.length && state.answers.every(isAnswered)) save();
  else goTo(nextPair());
}

rows.forEach((row, index) => {
  for (const button of row.querySelectorAll("button")) {
    button.addEventListener("click", () => answer(index, button.value));
  }
});
element("back").addEventListener("click", () => goTo(state.pair - 1));
element("next").addEventListener("click", () => goTo(nextPair()));
element("save").addEventListener("click", save);
element("another").addEventListener("click", () => {
  state = fresh();
  goTo(0);
});

// A clicked button gives up the focus, so that Enter goes on and does not press it again.
document.addEventListener("click", (event) => {
  if (event.detail > 0) event.target.closest("button")?.blur();
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  // By its place, a digit needs no Shift on any layout.
  const choice = CHOICE_KEYS[event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? event.key];
  const keys = {
    ArrowUp: () => pick(-1),
    ArrowDown: () => pick(1),
    Backspace: () => goTo(state.pair - 1),
    Enter: event.target.matches("button") ? null : goOn,
    // The viewer's key for an overlay, in which the two would have no sides.
    o: () => {},
  };
  const act = choice ? () => answer(current, choice) : keys[event.key];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat) act();
});

// The page may be open twice, and neither tab may undo what was answered in the other.
addEventListener("storage", (event) => {
  if (event.key !== STORE) return;
  state = stored() ?? state;
  showPair();
  refresh();
});

showPair();
keep();
