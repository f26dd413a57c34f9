// Paints the timeline. The cost goes by the pixels in view, not by the number of slices.

const ROW_HEIGHT = 20, AXIS_HEIGHT = 24, MOST_ARROWS = 120, ARROW_SPACING = 8, LETTER_WIDTH = 6.7;

class Painter {
  // `view` is the Timeline, which holds the state.
  constructor(view) {
    this.view = view;
    this.slices = view.slices;
    this.pen = view.canvas.getContext("2d");
    const style = getComputedStyle(document.documentElement), colors = {};
    this.color = (name) => (colors[name] ??= style.getPropertyValue(`--${name}`));
  }

  paint() {
    const { view, pen } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, view.width, view.height);
    pen.textBaseline = "middle";
    pen.font = `11px ${this.color("mono")}`;
    const shown = view.lines.filter((line) => view.y(line) > 0 && view.y(line) < view.height);
    const ticks = this.ticks();
    for (const line of shown) if (line.heading) this.band(line, view.width);
    for (const { time } of ticks) this.box("line", Math.round(view.x(time)), 0, 1, view.height);
    if (view.marked) this.span("mark", ...view.marked, 0, view.height);
    for (const line of shown) if (line.row) this.row(line.row, view.y(line));
    this.arrows(shown);
    for (const slice of [view.hovered, view.selected]) if (slice >= 0) this.outline(slice);
    this.labels(shown);
    this.axis(ticks);
  }

  box(color, x, y, width, height) {
    this.pen.fillStyle = this.color(color);
    this.pen.fillRect(x, y, width, height);
  }

  text(color, text, x, y) {
    this.pen.fillStyle = this.color(color);
    this.pen.fillText(text, x, y);
  }

  band(line, width) {
    this.box("inset", 0, this.view.y(line) + 1, width, ROW_HEIGHT - 2);
  }

  // The visible part of a time span: its left edge and width.
  extent(start, end) {
    const { view } = this, left = clamp(view.x(start), -9, view.width + 9);
    return [left, Math.max(clamp(view.x(end), -9, view.width + 9) - left, 2)];
  }

  span(color, start, end, y, height) {
    const [left, width] = this.extent(start, end);
    this.box(color, left, y, width, height);
  }

  // Whether a search matches none of the slices from `first` up to `last`.
  faded(first, last) {
    const { matchesBefore } = this.view;
    return matchesBefore && matchesBefore[first] === matchesBefore[last];
  }

  // An instant has its name in the gap after it.
  slice(slice, row, y) {
    const { view, slices } = this, { label, category } = slices.describe(slice);
    const [left, width] = this.extent(slices.start[slice], slices.end[slice]);
    this.pen.globalAlpha = this.faded(slice, slice + 1) ? 0.15 : 1;
    this.box(category, left, y + 1, width > 4 ? width - 1 : width, ROW_HEIGHT - 2);
    const instant = slices.start[slice] === slices.end[slice], from = Math.max(left, view.gutter) + 5;
    const right = !instant ? left + width : slice + 1 < row.last ? view.x(slices.start[slice + 1]) : Infinity;
    const letters = Math.floor((Math.min(right, view.width) - from - 2) / LETTER_WIDTH);
    if (letters < 4) return;
    const fitted = format.shortened(label.length > letters ? label.replace(/^(\w+::)+/, "") : label, letters);
    this.text(instant ? "ink" : "slice-ink", fitted, from, y + ROW_HEIGHT / 2);
  }

  // Slices that share a pixel are one column, as strong as the share of its time that they fill.
  row(row, y) {
    const { view, slices } = this, pixel = view.pixel();
    let run = null; // neighbouring columns that look alike
    const flush = () => {
      if (!run) return;
      this.pen.globalAlpha = run.alpha;
      this.box(run.category, run.left, y + 1, run.right - run.left, ROW_HEIGHT - 2);
    };
    for (let i = slices.reaching(row, view.from); i < row.last && slices.start[i] <= view.to; ) {
      const x = Math.floor(view.x(slices.start[i]));
      const next = slices.reaching(row, view.time(x + 2), i);
      if (next <= i + 1) {
        this.slice(i++, row, y);
        continue;
      }
      const { category } = slices.describe(i);
      const share = Math.min((slices.busy[next] - slices.busy[i]) / (2 * pixel), 1);
      const alpha = this.faded(i, next) ? 0.15 : 0.55 + Math.round(share * 3) * 0.15;
      if (run && run.right >= x && run.category === category && run.alpha === alpha) {
        run.right = x + 2;
      } else {
        flush();
        run = { category, alpha, left: Math.max(x, run?.right ?? x), right: x + 2 };
      }
      i = next;
    }
    flush();
    this.pen.globalAlpha = 1;
  }

  outline(slice) {
    const line = this.slices.row(slice).line;
    if (!line) return;
    const [left, width] = this.extent(this.slices.start[slice], this.slices.end[slice]);
    this.pen.strokeStyle = this.color("ink");
    this.pen.lineWidth = 1.5;
    this.pen.strokeRect(left, this.view.y(line) + 1, width, ROW_HEIGHT - 2);
  }

  // From launches to their work: all in view if they are few and not crowded, and always the chosen ones.
  arrows(shown) {
    const { view, slices } = this, work = [];
    let inView = 0;
    for (const { row } of shown.filter((line) => line.row?.track.device)) {
      const first = slices.reaching(row, view.from), last = Math.min(slices.reaching(row, view.to) + 1, row.last);
      inView += last - first;
      for (let i = first, free = -Infinity; i < last && inView <= MOST_ARROWS; i++) {
        if (slices.start[i] < free || slices.start[i] > view.to) continue;
        work.push(i);
        free = slices.start[i] + ARROW_SPACING * view.pixel();
      }
    }
    this.pen.globalAlpha = 0.45;
    if (inView <= MOST_ARROWS) for (const slice of work) this.arrow(slice, "muted", 1);
    this.pen.globalAlpha = 1;
    for (const slice of view.linked) this.arrow(slice, "ink", 1.5);
  }

  arrow(work, color, thickness) {
    const { view, slices, pen } = this, call = slices.launch[work];
    const from = call >= 0 && slices.row(call).line, to = slices.row(work).line;
    if (!from || !to) return;
    const [x0, x1] = [call, work].map((slice) => clamp(view.x(slices.start[slice]), -1e4, 1e4) + 1);
    const y0 = view.y(from) + ROW_HEIGHT - 1, y1 = view.y(to) + 1, bend = (y0 + y1) / 2;
    pen.strokeStyle = this.color(color);
    pen.lineWidth = thickness;
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0, bend, x1, bend - 6, x1, y1);
    pen.moveTo(x1 - 3, y1 - 5);
    pen.lineTo(x1, y1);
    pen.lineTo(x1 + 3, y1 - 5);
    pen.stroke();
  }

  labels(shown) {
    const { view, pen } = this;
    this.box("card", 0, 0, view.gutter, view.height);
    this.box("line", view.gutter - 1, 0, 1, view.height);
    for (const line of shown) {
      const y = view.y(line);
      if (line.heading) this.band(line, view.gutter);
      pen.font = `${line.heading ? "bold " : ""}11px ${this.color("mono")}`;
      const label = line.heading ?? format.shortened(line.label, Math.floor((view.gutter - 26) / LETTER_WIDTH));
      this.text(line.heading ? "ink" : line.fold ? "accent" : "muted", label, line.heading ? 12 : 22, y + ROW_HEIGHT / 2);
    }
  }

  // Round times about 130 pixels apart, with as many digits as tell them apart.
  ticks() {
    const { view } = this, least = Math.max(130 * view.pixel(), 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= least);
    const unit = clamp(Math.floor(Math.log10(Math.max(view.to, 1)) / 3), 0, 3);
    const digits = Math.max(3 * unit - Math.floor(Math.log10(step) + 1e-9), 0), ticks = [];
    for (let time = Math.ceil(Math.max(view.from, 0) / step) * step; time <= view.to; time += step)
      ticks.push({ time, label: `${(time / 1000 ** unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][unit]}` });
    return ticks;
  }

  axis(ticks) {
    const { view } = this;
    this.pen.font = `11px ${this.color("mono")}`;
    this.box("card", 0, 0, view.width, AXIS_HEIGHT);
    this.box("line", 0, AXIS_HEIGHT - 1, view.width, 1);
    this.text("muted", `${format.time(view.to - view.from)} in view`, 12, AXIS_HEIGHT / 2);
    for (const { time, label } of ticks) {
      this.box("line", Math.round(view.x(time)), 6, 1, AXIS_HEIGHT - 6);
      if (view.x(time) + label.length * LETTER_WIDTH + 5 < view.width) this.text("muted", label, view.x(time) + 5, AXIS_HEIGHT / 2);
    }
  }
}
