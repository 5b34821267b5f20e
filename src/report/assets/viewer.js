// The viewer's state, and the controls that change it.
//
// viewer.html joins the viewer's files into one module, so what one exports needs no import.

class Viewer {
  constructor(root) {
    this.root = root;
    this.part = (name) => root.querySelector(`.viewer-${name}`);
    this.shows = JSON.parse(this.part("shows").textContent);
    this.worlds = JSON.parse(this.part("sketches").textContent).map((sketch) => new World(sketch));
    this.state = { follow: true, path: true, contacts: true, names: false, pointer: null };
    this.orbit = new Orbit();
    this.timeline = new Timeline(this.part("timeline"));
    this.palette = paletteOf(root);
    this.listenToControls();
    this.listenToPointer();
    this.listenToPage();
    this.select(0);
    this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  select(index) {
    const { caption, overlay, marks, start_s, tracks: packed } = this.shows[index];
    const tracks = packed.map((track) => new Track(track, this.worlds[track.sketch]));
    const seconds = Math.max(...tracks.map((track) => track.seconds));
    Object.assign(this.state, { tracks, seconds, marks, overlay: overlay && tracks.length > 1 });
    this.state.time = clamp(start_s, 0, seconds);
    this.part("choice").value = index;
    this.part("caption").textContent = caption;
    this.root.querySelector("[data-toggle=overlay]").hidden = tracks.length < 2;
    this.refresh();
  }

  play(playing) {
    const { state } = this;
    this.playing = playing;
    this.clock = null;
    this.part("play").setAttribute("aria-label", playing ? "Pause" : "Play");
    // A still picture is of a true frame, not of a blend.
    const { fps } = state.tracks[0];
    if (!playing) state.time = clamp(Math.round(state.time * fps) / fps, 0, state.seconds);
    this.redraw();
  }

  seek(time) {
    this.state.time = time;
    this.play(false);
  }

  step(frames) {
    this.seek(this.state.time + frames / this.state.tracks[0].fps);
  }

  toggle(name) {
    this.state[name] = !this.state[name] && (name !== "overlay" || this.state.tracks.length > 1);
    this.refresh();
  }

  // Brings all that does not change with time in line with the state.
  refresh() {
    const { state, palette } = this;
    for (const button of this.root.querySelectorAll("[data-toggle]")) {
      button.setAttribute("aria-pressed", state[button.dataset.toggle]);
    }
    const has = (side) => state.tracks.some(({ points }) => points.some((p) => p.side === side));
    const keys = state.overlay
      ? state.tracks.map((track) => [track.name, colourOf(palette, state, track, null)])
      : ["left", "right"].filter(has).map((side) => [side, palette[side]]);
    if (state.overlay && has("right")) keys.push(["paler: right", lighter(palette.middle, 0.45)]);
    if (state.contacts && state.tracks.some((track) => track.contacts.length)) {
      keys.push(["contact", palette.contact]);
    }
    if (state.tracks.some((track) => track.goals.length)) keys.push(["goal", palette.mark]);
    const items = keys.map(([text, colour]) => {
      const item = Object.assign(document.createElement("li"), { textContent: text });
      item.style.setProperty("--key", css(colour));
      return item;
    });
    this.part("legend").replaceChildren(...items);
    this.timeline.lay(state);
    this.redraw();
  }

  redraw() {
    this.request ||= requestAnimationFrame((now) => {
      this.request = null;
      if (this.part("timeline").clientWidth) this.tick(now);
    });
  }

  tick(now) {
    // Seconds. A longer wait means that the page was hidden, and the motion should not leap.
    const LONGEST_TICK = 0.25;
    const { state } = this;
    const [first] = state.tracks;
    // Off screen, time stands still, but the picture is drawn for print and screenshots.
    if (this.playing && this.visible && state.seconds > 0) {
      const passed = Math.min((now - (this.clock ?? now)) / 1000, LONGEST_TICK);
      state.time = (state.time + passed * this.part("speed").value) % state.seconds;
      this.clock = now;
      this.redraw();
    }
    drawScene(this.part("scene"), state, this.orbit, this.palette);
    this.timeline.draw(state, this.palette);
    const [frame, last] = [state.time, state.seconds].map(
      (time) => first.first + Math.round(time * first.fps),
    );
    const seconds = (first.first / first.fps + state.time).toFixed(2);
    this.part("readout").textContent = `frame ${frame} / ${last} · ${seconds} s`;
    const range = { ariaValueMin: first.first, ariaValueNow: frame, ariaValueMax: last };
    Object.assign(this.part("timeline"), range);
  }

  listenToControls() {
    const on = (name, type, act) => this.part(name).addEventListener(type, act);
    on("choice", "change", (event) => this.select(Number(event.target.value)));
    on("play", "click", () => this.play(!this.playing));
    on("back", "click", () => this.step(-1));
    on("forward", "click", () => this.step(1));
    for (const button of this.root.querySelectorAll("[data-toggle]")) {
      button.addEventListener("click", () => this.toggle(button.dataset.toggle));
    }
    const keys = {
      " ": () => this.play(!this.playing),
      ArrowLeft: (event) => this.step(event.shiftKey ? -10 : -1),
      ArrowRight: (event) => this.step(event.shiftKey ? 10 : 1),
      Home: () => this.seek(0),
      End: () => this.seek(this.state.seconds),
      "+": () => this.orbit.magnify(1.25),
      "-": () => this.orbit.magnify(0.8),
      a: () => this.orbit.turn(0.2, 0),
      d: () => this.orbit.turn(-0.2, 0),
      w: () => this.orbit.turn(0, 0.2),
      s: () => this.orbit.turn(0, -0.2),
      r: () => this.orbit.reset(),
      f: () => this.toggle("follow"),
      p: () => this.toggle("path"),
      c: () => this.toggle("contacts"),
      n: () => this.toggle("names"),
      o: () => this.toggle("overlay"),
    };
    this.root.addEventListener("keydown", (event) => {
      const isTaken = event.target.matches(event.key === " " ? "select, button" : "select");
      if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key](event);
      this.redraw();
    });
  }

  listenToPointer() {
    const [scene, timeline] = [this.part("scene"), this.part("timeline")];
    this.orbit.listen(scene, () => this.redraw());
    for (const type of ["pointermove", "pointerleave"]) {
      scene.addEventListener(type, (event) => {
        const hovers = type === "pointermove" && !event.buttons;
        this.state.pointer = hovers ? [event.offsetX, event.offsetY] : null;
        this.redraw();
      });
    }
    for (const type of ["pointerdown", "pointermove"]) {
      timeline.addEventListener(type, (event) => {
        if (type === "pointerdown") timeline.setPointerCapture(event.pointerId);
        if (timeline.hasPointerCapture(event.pointerId)) {
          this.seek(this.timeline.timeAt(event.offsetX));
        }
      });
    }
  }

  listenToPage() {
    new ResizeObserver(() => this.redraw()).observe(this.part("scene"));
    new IntersectionObserver((entries) => {
      this.visible = entries.at(-1).isIntersecting;
      this.clock = null;
      this.redraw();
    }).observe(this.root);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.palette = paletteOf(this.root);
      this.refresh();
    });
    document.addEventListener("click", (event) => {
      const link = event.target.closest("[data-show]")?.dataset;
      if (!link || !this.shows[link.show]) return;
      event.preventDefault();
      this.select(Number(link.show));
      const [{ first, fps }] = this.state.tracks;
      if (link.frame) this.seek((link.frame - first) / fps);
      else this.play(true);
      this.root.scrollIntoView({ block: "nearest" });
      this.root.focus({ preventScroll: true });
    });
  }
}

for (const root of document.querySelectorAll(".viewer")) new Viewer(root);
