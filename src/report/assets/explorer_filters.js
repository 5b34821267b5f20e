// The search box and the lists to sort and filter by.

export const controls = [...document.querySelectorAll("header [name]")];

const option = ([value, text]) => element("option", { value }, text);

function fill(name, choices, groups = []) {
  const select = controls.find((control) => control.name === name);
  const filled = groups.filter(([, members]) => members.length);
  select.replaceChildren(
    ...choices.map(option),
    ...filled.map(([label, members]) => element("optgroup", { label }, ...members.map(option))),
  );
  select.hidden = select.options.length < 2;
}

export function fillFilters({ facets, labels, measures }) {
  const withCount = (text, count) => `${text} (${count.toLocaleString("en")})`;
  const values = (counts, prefix = "") =>
    counts.map(([value, count]) => [prefix + value, withCount(value, count)]);
  const states = facets.state.map(([state, count]) => [
    state,
    withCount(state.replace("_", " "), count),
  ]);
  fill("state", [["", "Kept or not"], ...states]);
  for (const field of ["split", "rig", "note"]) {
    fill(field, [["", `Any ${field}`], ...values(facets[field])]);
  }
  const byLabel = labels.map(([key, counts]) => [key, values(counts, `${key}=`)]);
  fill("label", [["", "Any label"]], byLabel);
  fill("mark", [
    ["", "Any mark"],
    ["bad", "Marked bad"],
    ["good", "Marked good"],
    ["none", "Not marked"],
  ]);
  const plain = (names, prefix = "") => names.map((name) => [prefix + name, `By ${name}`]);
  const keys = labels.map(([key]) => key);
  fill(
    "sort",
    [["", "By id"], ["worst", "Worst first"], ...plain(["split", "rig", "note", "mark"])],
    [
      ["Largest first", measures.map((name) => [name, name.replace(/^quality\./, "")])],
      ["Labels", plain(keys, "label.")],
    ],
  );
}

export function showFilters(state) {
  for (const control of controls) {
    const value = state[control.name] ?? "";
    if (control.tagName === "INPUT") {
      if (control !== document.activeElement) control.value = value;
      continue;
    }
    // An address may ask for a value that the list leaves out.
    if (![...control.options].some((own) => own.value === value)) {
      control.append(option([value, value]));
      control.hidden = false;
    }
    control.value = value;
    control.classList.toggle("chosen", Boolean(value));
  }
  byId("worst").ariaPressed = state.sort === "worst";
  byId("reverse").ariaPressed = Boolean(state.reverse);
}
