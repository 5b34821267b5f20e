// Names in tables, and the way from a clip's name to its motion. It goes ahead of table.js.
//
// The JSON in #clip-links has `shows`, pairs of an id and the viewer's show of it, and `dataset`,
// the name of the folder that the page describes. An element with `data-clip` is filled with that
// id, as a link that plays the clip, or else gives the command that does. The JSON in its
// `data-view` has `paths` to view in place of the dataset, and `whole` if they hold only that clip.

window.clipLinks = (() => {
  const { shows, dataset } = JSON.parse(document.getElementById("clip-links")?.textContent ?? "{}");
  const held = new Map(shows);

  // Lines break between the parts of a path, and a part that fits no line between its words.
  function name(text) {
    const whole = Object.assign(document.createElement("span"), { className: "name" });
    for (const part of text.split(/(?<=\/)|(?=[@#])/)) {
      const words = part.split(/(?<=_)/).flatMap((word) => [word, document.createElement("wbr")]);
      whole.appendChild(document.createElement("span")).append(...words);
    }
    return whole;
  }

  const quoted = (word) =>
    /^[\w@./=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

  // The page holds no path, but it knows where it lies unless it has been copied away.
  function folder() {
    const parts = decodeURIComponent(location.pathname).split("/").slice(0, -1);
    const isHome = location.protocol === "file:" && parts.at(-1) === dataset;
    return isHome ? parts.join("/").replace(/^\/(?=\w:)/, "") : dataset;
  }

  function command(id, { paths = [folder()], whole = false }) {
    const inputs = paths.map((path) => path.replace(/^-/, "./-"));
    const glob = id.replace(/[*?[\]{}\\]/g, "[$&]");
    const clip = whole ? [] : glob.startsWith("-") ? [`--clip=${glob}`] : ["--clip", glob];
    return ["posemill", "view", ...inputs, ...clip, "--open"].map(quoted).join(" ");
  }

  async function offer(text) {
    const box = document.getElementById("command");
    const [status, code] = ["small", "code"].map((tag) => document.createElement(tag));
    box.replaceChildren(status, code);
    code.textContent = text;
    status.textContent = "The page does not hold this clip. This command plays it:";
    box.showPopover();
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = "The page does not hold this clip. Copied the command that plays it:";
    } catch {
      // The browser allows no copying here, and the command stays selected for the user to copy.
    }
  }

  function link(id, { view = {}, show = held.get(id) } = {}) {
    const made = Object.assign(document.createElement("a"), { href: "#motion" });
    made.append(name(id));
    if (show !== undefined) {
      made.dataset.show = show;
      return Object.assign(made, { className: "clip plays", title: "Play" });
    }
    made.addEventListener("click", (event) => {
      event.preventDefault();
      offer(made.title);
    });
    return Object.assign(made, { className: "clip", title: command(id, view) });
  }

  for (const place of document.querySelectorAll("[data-clip]")) {
    const { clip, view = "{}", plays } = place.dataset;
    place.replaceChildren(link(clip, { view: JSON.parse(view), show: plays }));
  }
  return { name, link };
})();
