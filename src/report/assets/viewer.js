// The viewer's state, and the controls that change it.
//
// viewer.html joins the viewer's files into one module, so what one exports needs no import.
//
// A module script that comes later on the page drives it as `root.viewer`, where `root` is the
// `.viewer` element. The page may start with no shows. Times are seconds from a show's start.
//
//   show(show, sketches = [])  Loads a `Show` of playback.rs, parsed, and the sketches that its
//                              tracks count in. The view stays, and so does playing or pausing.
//   time, seconds, playing     Where it is, how long the show is, and whether it plays.
//   tracks                     The show's `Track`s, each with `first`, `fps` and `frameAt(time)`.
//   play(playing = true)       Plays or pauses.
//   seek(time)                 Goes to the nearest frame and pauses.
//   mark(marks)                Replaces the timeline's marks, each { label, start_s, end_s }.
//   toggle(name, on)           Sets "overlay", "follow", "path", "contacts" or "names".
//   anonymous                  While true, no track's name shows. `viewer([], anonymous=true)`.
//   preview(canvas, track, time)  Draws one body, with no text, on a canvas that CSS has sized.
//   kit                        `Track`, as in `new kit.Track(show.tracks[0])`, and what draws it.
//
// Keys are heard on `window`, except in text fields. A handler on `document` or below it takes a
// key for itself with `preventDefault`.

class Viewer {
  kit = { Track, World, Orbit, Camera, Painter, capsulesOf, drawScene, freshContext, css };

  constructor(root) {
    this.root = root;
    this.part = (name) => root.querySelector(`.viewer-${name}`);
    this.shows = JSON.parse(this.part("shows").textContent);
    this.worlds = JSON.parse(this.part("sketches").textContent).map((sketch) => new World(sketch));
    this.state = { follow: true, path: true, contacts: true, names: false, pointer: null };
    Object.assign(this.state, { tracks: [], marks: [], time: 0, seconds: 0, overlay: false });
    this.state.anonymous = "anonymous" in root.dataset;
    this.orbit = new Orbit();
    this.timeline = new Timeline(this.part("timeline"));
    const select = (index) => this.select(index);
    this.list = new ShowList(this.part("choice"), this.part("search"), this.shows, select);
    this.palette = paletteOf(root);
    this.listenToControls();
    listenToKeys(this);
    this.listenToPointer();
    this.listenToPage();
    if (this.shows.length) this.select(0);
    else this.refresh();
    this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  get time() {
    return this.state.time;
  }

  get seconds() {
    return this.state.seconds;
  }

  get tracks() {
    return this.state.tracks;
  }

  get anonymous() {
    return this.state.anonymous;
  }

  set anonymous(anonymous) {
    this.state.anonymous = anonymous;
    this.refresh();
  }

  select(index) {
    this.list.point(index);
    this.load(this.shows[index], this.worlds);
  }

  show(show, sketches = []) {
    const worlds = sketches.map((sketch) => new World(sketch));
    this.load(show, worlds);
  }

  load({ title, caption, overlay, marks, start_s, tracks: packed }, worlds) {
    const tracks = packed.map((track) => new Track(track, worlds[track.sketch]));
    const seconds = Math.max(0, ...tracks.map((track) => track.seconds));
    Object.assign(this.state, { tracks, seconds, marks: marks ?? [] });
    // What the user chose holds from one show to the next.
    this.state.overlay = tracks.length > 1 && Boolean(this.chosenOverlay ?? overlay);
    this.state.time = clamp(start_s ?? 0, 0, seconds);
    this.clock = null;
    this.part("title").textContent = title;
    // Backticks mark code, as in the manual.
    const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
    const parts = (caption ?? "").split(/`([^`]*)`/);
    this.part("caption").replaceChildren(...parts.map((part, at) => (at % 2 ? code(part) : part)));
    this.refresh();
  }

  mark(marks) {
    this.state.marks = marks;
    this.refresh();
  }

  preview(canvas, track, time) {
    const state = { tracks: [track], time, follow: true, contacts: true, wordless: true };
    drawScene(canvas, state, new Orbit(), this.palette);
  }

  play(playing = true) {
    const { state } = this;
    this.playing = playing;
    this.clock = null;
    this.part("play").setAttribute("aria-label", playing ? "Pause" : "Play");
    // A still picture is of a true frame, not of a blend.
    const fps = state.tracks[0]?.fps ?? 1;
    if (!playing) state.time = clamp(Math.round(state.time * fps) / fps, 0, state.seconds);
    this.redraw();
  }

  seek(time) {
    this.state.time = time;
    this.play(false);
  }

  step(frames) {
    this.seek(this.state.time + frames / (this.tracks[0]?.fps ?? 1));
  }

  // A frame of the first track, counted as in its clip.
  seekFrame(frame) {
    const [first] = this.tracks;
    if (first) this.seek(clamp(frame - first.first, 0, first.frames - 1) / first.fps);
  }

  zoom(by) {
    this.timeline.magnify(by, this.time);
    this.redraw();
  }

  toggle(name, on = !this.state[name]) {
    if (name === "overlay" && this.tracks.length < 2) return;
    if (name === "overlay") this.chosenOverlay = on;
    this.state[name] = on;
    this.refresh();
  }

  // Brings all that does not change with time in line with the state.
  refresh() {
    const { state, palette } = this;
    for (const button of this.root.querySelectorAll("[data-toggle]")) {
      button.setAttribute("aria-pressed", state[button.dataset.toggle]);
    }
    this.root.querySelector("[data-toggle=overlay]").hidden = state.tracks.length < 2;
    const has = (side) => state.tracks.some(({ points }) => points.some((p) => p.side === side));
    const keys = state.overlay
      ? state.tracks.map((track) => [nameOf(state, track), colourOf(palette, state, track, null)])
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
    if (!first) {
      for (const name of ["scene", "timeline"]) freshContext(this.part(name));
      this.part("readout").textContent = "";
      return;
    }
    // Off screen, time stands still, but the picture is drawn for print and screenshots.
    if (this.playing && this.visible && state.seconds > 0) {
      const passed = Math.min((now - (this.clock ?? now)) / 1000, LONGEST_TICK);
      state.time = (state.time + passed * this.part("speed").value) % state.seconds;
      this.clock = now;
      this.redraw();
    }
    drawScene(this.part("scene"), state, this.orbit, this.palette);
    this.timeline.follow(state.time, this.playing);
    this.timeline.draw(state, this.palette);
    const [frame, last] = [first.first + first.frameAt(state.time), first.first + first.frames - 1];
    const seconds = (first.first / first.fps + state.time).toFixed(2);
    this.part("readout").textContent = `frame ${frame} / ${last} · ${seconds} s`;
    const range = { ariaValueMin: first.first, ariaValueNow: frame, ariaValueMax: last };
    Object.assign(this.part("timeline"), range);
  }

  listenToControls() {
    const on = (name, type, act) => this.part(name).addEventListener(type, act);
    on("closer", "click", () => this.zoom(2));
    on("further", "click", () => this.zoom(0.5));
    on("frame", "change", ({ target }) => {
      if (target.value) this.seekFrame(target.valueAsNumber);
      target.value = "";
    });
    for (const name of ["frame", "search"]) {
      // Enter hands the keys back, and leaving the field commits it.
      on(name, "keydown", ({ key }) => key === "Enter" && this.root.focus({ preventScroll: true }));
    }
    on("play", "click", () => this.play(!this.playing));
    on("back", "click", () => this.step(-1));
    on("forward", "click", () => this.step(1));
    for (const button of this.root.querySelectorAll("[data-toggle]")) {
      button.addEventListener("click", () => this.toggle(button.dataset.toggle));
    }
  }

  listenToPointer() {
    const scene = this.part("scene");
    this.orbit.listen(scene, () => this.redraw());
    for (const type of ["pointermove", "pointerleave"]) {
      scene.addEventListener(type, (event) => {
        const hovers = type === "pointermove" && !event.buttons;
        this.state.pointer = hovers ? [event.offsetX, event.offsetY] : null;
        this.redraw();
      });
    }
    this.timeline.listen(
      (time) => this.seek(time),
      () => this.redraw(),
    );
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
      if (link.frame) this.seekFrame(Number(link.frame));
      else this.play(true);
      this.root.scrollIntoView({ block: "nearest" });
      this.root.focus({ preventScroll: true });
    });
  }
}

for (const root of document.querySelectorAll(".viewer")) root.viewer = new Viewer(root);
