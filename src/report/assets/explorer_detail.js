// The chosen clip: its motion, its facts and its marks.

function factsOf({ clip, measures, source }) {
  const table = (title, rows, written = (text) => [text]) => {
    const cells = (row) => row.map((text) => element("td", {}, ...written(text)));
    const lines = rows.filter((row) => row[1]).map((row) => element("tr", {}, ...cells(row)));
    return lines.length ? [element("h3", {}, title), element("table", {}, ...lines)] : [];
  };
  const shown = ([name, value]) => [name, Number.isInteger(value) ? `${value}` : figure(value)];
  const own = Object.entries({ source, split: clip.split, rig: clip.rig });
  return [
    ...table("Clip", [...clip.labels, ...own]),
    ...table("Notes", clip.state === "kept" ? clip.notes : [], prose),
    ...table("Measures", measures.map(shown)),
  ];
}

export class Detail {
  // Seconds of motion before a fault, so that it is seen to happen.
  static LEAD_S = 1.5;

  // The answer that is on show, or null while one is awaited.
  shown = null;
  // The ends of the stretch to mark, in seconds, as far as they are set.
  stretch = {};

  async open(id, beside, sort) {
    const asked = JSON.stringify([id, beside, sort]);
    if (asked === this.asked) return;
    Object.assign(this, { asked, shown: null, stretch: {} });
    byId("detail").hidden = !id;
    if (!id) return viewer.show({ title: "", caption: "", tracks: [] });
    byId("detail").ariaBusy = true;
    for (const button of document.querySelectorAll("[data-beside]")) {
      button.ariaPressed = button.dataset.beside === beside;
    }
    const answer = await ask("clip", { id, beside, sort }).catch((error) => ({ error }));
    if (asked !== this.asked) return;
    const { show, sketches, clip, remark, error } = answer;
    const reason = clip?.state === "kept" ? null : clip?.notes[0][1];
    const state = clip?.state === "refused" ? "Refused" : "Set aside";
    const remarks = [reason && `${state}: ${reason}`, remark, error?.message].filter(Boolean);
    byId("remark").replaceChildren(...(remarks.length ? prose(remarks.join("\n")) : []));
    byId("facts").replaceChildren(...(clip ? factsOf(answer) : []));
    viewer.root.hidden = !show;
    const fault = show?.marks[0]?.start_s ?? 0;
    const start_s = Math.max(fault - Detail.LEAD_S, 0);
    viewer.show({ title: "", caption: "", tracks: [], ...show, start_s }, sketches);
    viewer.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    this.shown = clip ? answer : null;
    this.showMarks();
    byId("detail").ariaBusy = false;
  }

  setEnd(end) {
    if (!this.shown?.show) return;
    this.stretch[end] = viewer.time;
    this.showMarks();
  }

  // In order, or null. An end that was not set is the clip's own.
  span() {
    const { start, end } = this.stretch;
    if (start === undefined && end === undefined) return null;
    const [start_s, end_s] = [start ?? 0, end ?? viewer.seconds].sort((a, b) => a - b);
    return { start_s, end_s };
  }

  judge({ id, marks }) {
    if (this.shown?.clip.id === id) this.shown.marks = marks;
    this.stretch = {};
    this.showMarks();
  }

  showMarks() {
    const { marks = [], show } = this.shown ?? {};
    const span = this.span();
    const times = ({ start_s, end_s }) => `${start_s.toFixed(2)} to ${end_s.toFixed(2)} s`;
    const words = marks.map(({ verdict, span }) => (span ? `${verdict} ${times(span)}` : verdict));
    const marked = words.length ? `Marked ${words.join(", ")}` : "";
    byId("verdict").textContent = span ? `${times(span)}: press B or G` : marked;
    const stretches = marks.filter((mark) => mark.span);
    viewer.mark([
      ...(show?.marks ?? []),
      ...stretches.map(({ verdict, span }) => ({ label: verdict, ...span })),
      ...(span ? [{ label: "to mark", ...span }] : []),
    ]);
  }
}
