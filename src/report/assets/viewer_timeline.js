// The strip under the picture: time, marks, contacts and gait phase.

export class Timeline {
  // Pixels.
  static RULER = 24;
  static ROW = 14;
  static MARGIN = 8;
  // With more tracks than this, the rows of all would push the picture off the screen.
  static MOST_TRACKS = 2;
  // Each label of a mark has a row, and further labels share these.
  static MOST_MARK_ROWS = 5;
  // Frames across the strip when it is zoomed in all the way.
  static FEWEST_FRAMES = 10;

  constructor(canvas) {
    this.canvas = canvas;
    this.backdrop = document.createElement("canvas");
    this.seconds = 1;
    this.look(0, 1);
  }

  // Call it when anything but the time has changed.
  lay(state) {
    const tracks = state.contacts ? state.tracks.slice(0, Timeline.MOST_TRACKS) : [];
    const labels = [...new Set(state.marks.map(({ label }) => label))];
    this.rows = labels.slice(0, Timeline.MOST_MARK_ROWS).map((_, row) => {
      const isHere = ({ label }) => labels.indexOf(label) % Timeline.MOST_MARK_ROWS === row;
      return { label: "", marks: state.marks.filter(isHere) };
    });
    for (const track of tracks) {
      const touched = track.contacts.filter(({ runs }) => runs.length);
      const rows = touched.map(({ name, point, runs }) => {
        return { label: name.replaceAll("_", " "), track, runs, side: track.points[point].side };
      });
      if (track.phase?.some((steps) => steps <= Track.PHASE_STEPS)) {
        rows.push({ label: "gait phase", track, phase: true });
      }
      if (rows.length && state.tracks.length > 1) this.rows.push({ heading: nameOf(state, track) });
      this.rows.push(...rows);
    }
    this.gutter = this.rows.some((row) => row.label) ? 76 : Timeline.MARGIN;
    if (this.tracks !== state.tracks) {
      Object.assign(this, { tracks: state.tracks, seconds: state.seconds || 1 });
      this.look(0, this.seconds);
    }
    this.canvas.style.height = `${Timeline.RULER + this.rows.length * Timeline.ROW + 4}px`;
    this.stale = true;
  }

  // Shows `span` seconds that start at `from`, as far as the show's ends allow.
  look(from, span) {
    this.span = Math.min(span, this.seconds);
    this.from = clamp(from, 0, this.seconds - this.span);
    this.stale = true;
  }

  // Keeps `time` where it is.
  magnify(by, time) {
    const least = Timeline.FEWEST_FRAMES / (this.tracks[0]?.fps ?? 1);
    const span = Math.min(Math.max(this.span / by, least), this.seconds);
    this.look(time - ((time - this.from) * span) / this.span, span);
  }

  // Brings a new time into view: a page at a time while playing, since each move draws all anew.
  follow(time, playing) {
    const isNew = time !== this.followed;
    this.followed = time;
    if (!isNew || this.sees(time, time)) return;
    this.look(time - this.span * (playing || time < this.from ? 0.05 : 0.95), this.span);
  }

  sees(from, to) {
    return to >= this.from && from <= this.from + this.span;
  }

  get width() {
    return this.canvas.clientWidth - this.gutter - Timeline.MARGIN;
  }

  x(time) {
    return this.gutter + this.width * clamp((time - this.from) / this.span, 0, 1);
  }

  timeAt(x) {
    return this.from + (this.span * (x - this.gutter)) / this.width;
  }

  listen(seek, changed) {
    const { canvas } = this;
    for (const type of ["pointerdown", "pointermove"]) {
      canvas.addEventListener(type, (event) => {
        if (type === "pointerdown") canvas.setPointerCapture(event.pointerId);
        if (canvas.hasPointerCapture(event.pointerId)) seek(this.timeAt(event.offsetX));
      });
    }
    onWheel(canvas, (event, [right, down]) => {
      if (event.shiftKey || Math.abs(right) > Math.abs(down)) {
        this.look(this.from + (this.span * (right || down)) / this.width, this.span);
      } else {
        this.magnify(Math.exp(-down / 300), this.timeAt(event.offsetX));
      }
      changed();
    });
  }

  draw(state, palette) {
    const context = freshContext(this.canvas);
    const { width, height, clientWidth, clientHeight } = this.canvas;
    // The rows of a long clip are too slow to draw at every frame.
    if (this.stale || this.backdrop.width !== width) {
      context.font = "11px system-ui, sans-serif";
      this.drawRuler(context, state, palette);
      this.rows.forEach((row, index) => {
        this.drawRow(context, row, Timeline.RULER + index * Timeline.ROW, state, palette);
      });
      Object.assign(this.backdrop, { width, height }).getContext("2d").drawImage(this.canvas, 0, 0);
      this.stale = false;
    } else {
      context.drawImage(this.backdrop, 0, 0, clientWidth, clientHeight);
    }
    if (!this.sees(state.time, state.time)) return;
    const x = this.x(state.time);
    context.fillStyle = css(palette.ink);
    context.fillRect(x - 0.75, 17, 1.5, clientHeight - 19);
    context.beginPath();
    context.arc(x, 17, 5, 0, 2 * Math.PI);
    context.fill();
  }

  drawRuler(context, { tracks: [first] }, palette) {
    const LEAST_PIXELS = 56;
    const [left, right] = [this.x(0), this.x(this.seconds)];
    context.fillStyle = css(palette.tile);
    context.fillRect(left, 15, right - left, 4);
    const least = (this.span * LEAST_PIXELS) / Math.max(right - left, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    // In the first clip's own time, as the readout is.
    const start = first.first / first.fps;
    context.fillStyle = css(palette.ink, 0.65);
    const [from, to] = [start + this.from, start + this.from + this.span];
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
      const x = this.x(tick * step - start);
      const text = `${Number((tick * step).toPrecision(6))} s`;
      context.fillRect(x, 2, 1, 13);
      if (x + context.measureText(text).width < right) context.fillText(text, x + 4, 7);
    }
  }

  // A label is left out where it would run into another.
  drawMarks(context, marks, top, palette) {
    const seen = marks.filter((mark) => this.sees(mark.start_s, mark.end_s));
    for (const mark of seen) {
      const x = this.x(mark.start_s);
      const width = Math.max(this.x(mark.end_s) - x, 2);
      context.fillStyle = css(palette.mark, width > 2 ? 0.3 : 1);
      context.fillRect(x, 15, width, Timeline.RULER - 15);
      context.fillRect(x, top, width, Timeline.ROW);
    }
    const taken = [];
    context.fillStyle = css(palette.ink);
    for (const { label, start_s } of seen) {
      const [x, length] = [this.x(start_s), context.measureText(label).width];
      const left = x + length + 5 < this.canvas.clientWidth ? x + 5 : x - length - 4;
      if (taken.some(([from, to]) => left < to + 8 && from < left + length + 8)) continue;
      taken.push([left, left + length]);
      context.fillText(label, left, top + Timeline.ROW / 2);
    }
  }

  drawRow(context, { label, heading, marks, track, runs, side, phase }, top, state, palette) {
    const middle = top + Timeline.ROW / 2;
    const band = (from, to, colour) => {
      if (!this.sees(from, to)) return;
      context.fillStyle = colour;
      const width = Math.max(this.x(to) - this.x(from), 1);
      context.fillRect(this.x(from), top + 2, width, Timeline.ROW - 4);
    };
    context.fillStyle = css(palette.ink, heading ? 1 : 0.65);
    const room = heading ? this.canvas.clientWidth : this.gutter - 4;
    context.fillText(fitted(context, heading ?? label, room), 0, middle);
    if (runs) {
      band(0, track.seconds, css(palette.tile, 0.35));
      const colour = css(colourOf(palette, state, track, side));
      for (const [from, to] of runs) band((from - 0.5) / track.fps, (to - 0.5) / track.fps, colour);
    }
    if (marks) this.drawMarks(context, marks, top, palette);
    for (const [foot, name] of phase ? ["left", "right"].entries() : []) {
      context.beginPath();
      let before = null;
      for (let index = 0; index < track.stored; index++) {
        const time = (index * track.stride) / track.fps;
        const now = this.sees(time, time) ? track.phaseOf(index, foot) : null;
        const at = [this.x(time), top + 1 + Timeline.ROW * (1 - now)];
        if (now !== null) context[before !== null && now >= before ? "lineTo" : "moveTo"](...at);
        before = now;
      }
      context.strokeStyle = css(colourOf(palette, state, track, name));
      context.lineWidth = 1.5;
      context.stroke();
    }
  }
}
