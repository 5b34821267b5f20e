// The grid of clips. Only previews that are in sight are fetched and drawn.

// Bones as lines over a ruled floor, since dozens of shaded bodies would not move smoothly.
function drawPreview(canvas, track, time) {
  const { Camera, Orbit, Painter, css, freshContext } = viewer.kit;
  const { palette } = viewer;
  const target = track.middle(time);
  const pane = { x: 0, y: 0, width: canvas.clientWidth, height: canvas.clientHeight };
  const framing = { target, radius: track.radius, heading: track.heading() };
  const painter = new Painter(
    freshContext(canvas),
    new Camera(new Orbit(), framing, pane),
    palette,
  );
  const tile = track.radius / 2;
  const [x, z] = [target[0], target[2]].map((at) => Math.round(at / tile));
  const onFloor = (across, along) => [(x + across) * tile, track.floor, (z + along) * tile];
  for (let line = -3; line <= 3; line++) {
    painter.line([onFloor(line, -3), onFloor(line, 3)], css(palette.tile, 0.5), 1);
    painter.line([onFloor(-3, line), onFloor(3, line)], css(palette.tile, 0.5), 1);
  }
  const pose = track.pose(time);
  track.points.forEach(({ parent, side }, point) => {
    painter.line([pose[parent ?? point], pose[point]], css(palette[side ?? "middle"]), 2.5);
  });
}

// What a card says under its id: why it is where it is.
function reasonOf({ state, notes, worst, value, seconds }, sort) {
  if (state !== "kept") return ["warning", `${state.replace("_", " ")}: ${notes[0][0]}`];
  if (value !== null && sort !== "worst") return ["", figure(value)];
  if (worst && (sort === "worst" || worst.severity > 1)) {
    return [worst.severity > 1 ? "bad" : "", `${worst.fault} ${figure(worst.severity)}× limit`];
  }
  return ["muted", `${figure(seconds)} s`];
}

export class Grid {
  // A browser keeps six connections, and a chosen clip must not wait for one.
  static MOST_REQUESTS = 2;

  cards = [];
  requests = 0;

  constructor(choose) {
    this.choose = choose;
    this.watcher = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) target.isInSight = isIntersecting;
      this.fetchPreviews();
    });
    this.stillness = matchMedia("(prefers-reduced-motion: reduce)");
    requestAnimationFrame((now) => this.draw(now));
  }

  show(clips, sort) {
    const earlier = new Map(this.cards.map((card) => [card.key, card.track]));
    this.watcher.disconnect();
    this.cards = clips.map((clip) => {
      const [className, reason] = reasonOf(clip, sort);
      const caption = clip.labels.find(([key]) => key === "caption")?.[1] ?? "";
      const card = element(
        "button",
        { type: "button", className: "clip", title: `${clip.id}\n${caption}`.trim(), clip },
        element("canvas"),
        element("b", {}, element("bdi", {}, clip.id)),
        element("span", { className }, reason),
        element("span", { className: "muted" }, caption),
        element("span", { className: "verdict" }),
      );
      card.key = `${clip.frame} ${clip.id}`;
      card.track = earlier.get(card.key);
      card.addEventListener("click", () => this.choose(clip.id));
      this.watcher.observe(card);
      return card;
    });
    byId("grid").replaceChildren(...this.cards);
    for (const clip of clips) this.judge(clip);
  }

  judge({ id, verdict }) {
    for (const card of this.cards.filter(({ clip }) => clip.id === id)) {
      card.dataset.verdict = card.querySelector(".verdict").textContent = verdict;
    }
  }

  indexOf(id) {
    return this.cards.findIndex(({ clip }) => clip.id === id);
  }

  highlight(id) {
    for (const card of this.cards) card.ariaCurrent = card.clip.id === id;
    this.cards[this.indexOf(id)]?.scrollIntoView({ block: "nearest" });
  }

  async fetchPreviews() {
    const card = this.cards.find(
      ({ isInSight, track, isAsked, clip }) =>
        isInSight && !track && !isAsked && clip.state !== "refused",
    );
    if (!card || this.requests === Grid.MOST_REQUESTS) return;
    card.isAsked = true;
    this.requests++;
    this.fetchPreviews();
    try {
      const { id, frame } = card.clip;
      card.track = new viewer.kit.Track(await ask("preview", { id, frame }));
    } catch (error) {
      card.title += `\n${error.message}`;
    }
    this.requests--;
    this.fetchPreviews();
  }

  draw(now) {
    requestAnimationFrame((next) => this.draw(next));
    for (const card of this.cards.filter(({ isInSight, track }) => isInSight && track)) {
      const isStill = this.stillness.matches && !card.matches(":hover, :focus");
      const time = isStill ? 0 : (now / 1000) % (card.track.seconds || 1);
      drawPreview(card.firstChild, card.track, time);
      card.dataset.drawn = "";
    }
  }
}
