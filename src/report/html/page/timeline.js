// The timeline's state and controls: what is in view, zooming, searching and selecting.

const FOLDED_ROWS = 5, TALLEST = 560, NARROWEST_VIEW = 20;

class Timeline {
  constructor(data, hint) {
    this.slices = new Slices(data);
    this.hint = hint;
    this.from = 0;
    this.to = this.slices.span;
    this.hovered = this.selected = -1;
    this.linked = []; // the work whose arrows stand out
    this.marked = null; // a finding's span
    this.wanted = null; // for each description, whether the search matches it
    this.matchesBefore = null;
    this.unfolded = new Set();
    this.kernels = new Set(data.descriptions.map(({ details }) => details.function));

    this.canvas = html("canvas", { tabindex: 0, role: "img", "aria-label": "Timeline" });
    this.content = html("div", {}, this.canvas);
    this.scroller = html("div.tracks", { onscroll: () => this.repaint() }, this.content);
    this.status = html("div.status");
    this.tooltip = html("div.tooltip.card", { hidden: "" });
    this.element = html("div.card", {}, this.tools(), this.scroller, this.status, this.tooltip);
    this.arrange();
    this.listen();
    this.select(-1);
    new ResizeObserver(() => this.repaint()).observe(this.scroller);
  }

  tools() {
    const categories = new Set(this.slices.descriptions.map(({ category }) => category));
    this.search = html("input", {
      type: "search", placeholder: "Find by name", "aria-label": "Find by name",
      oninput: () => this.filter(this.search.value),
      onkeydown: (event) => event.key === "Enter" && this.wanted && this.showNext(this.wanted),
    });
    const work = this.slices.rows.filter((row) => row.track.device);
    this.found = html("span.muted.found");
    return html("div.bar.tools", {},
      button("+", () => this.zoom(0.5), "Zoom in (W)"),
      button("−", () => this.zoom(2), "Zoom out (S)"),
      button("All", () => this.setView(0, this.slices.span), "Show the whole run (0)"),
      work.length > 0 && button("GPU work", () => this.showRows(work), "Show from the GPU's first work to its last"),
      this.search, this.found,
      html("span.key.rest", {}, [...categories].map((name) => [html("i", { style: `background: var(--${name})` }), name])));
  }

  // Lists the lines from top to bottom: headings, rows, and a fold in each deep track.
  arrange() {
    const { tracks } = this.slices, several = tracks.some(({ pid }) => pid !== tracks[0].pid);
    this.lines = [];
    const add = (line) => Object.assign(line, { index: this.lines.push(line) - 1 });
    for (const [heading, members] of groupBy(tracks, (t) => (several ? `${t.group} · ${t.process}` : t.group))) {
      add({ heading });
      for (const [name, layers] of groupBy(members, (track) => track.name)) {
        const rows = layers.flatMap((layer) => layer.rows), fold = layers[0];
        const foldable = rows.length > FOLDED_ROWS + 1, folded = foldable && !this.unfolded.has(fold);
        rows.forEach((row, depth) => {
          row.fold = fold;
          row.line = folded && depth >= FOLDED_ROWS ? null : add({ row, label: depth ? "" : name });
        });
        if (foldable) add({ fold, label: folded ? `▸ ${rows.length - FOLDED_ROWS} more rows` : "▴ fewer rows" });
      }
    }
    const whole = AXIS_HEIGHT + this.lines.length * ROW_HEIGHT + 6;
    this.height = Math.min(whole, TALLEST);
    this.content.style.height = `${whole}px`;
    this.scroller.style.height = this.canvas.style.height = `${this.height}px`;
  }

  pixel() { return (this.to - this.from) / (this.width - this.gutter); }
  x(time) { return this.gutter + (time - this.from) / this.pixel(); }
  time(x) { return this.from + (x - this.gutter) * this.pixel(); }
  y(line) { return AXIS_HEIGHT + line.index * ROW_HEIGHT - this.scrolled; }

  paint() {
    this.width = Math.max(this.scroller.clientWidth, 100);
    this.gutter = Math.min(190, Math.floor(this.width / 3));
    this.scrolled = this.scroller.scrollTop;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    new Painter(this).paint();
  }

  // At most once a frame.
  repaint() {
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.paint();
    });
  }

  setView(from, to) {
    const { span } = this.slices, length = Math.min(Math.max(to - from, NARROWEST_VIEW), span);
    this.from = clamp(from, 0, span - length);
    this.to = this.from + length;
    this.repaint();
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, NARROWEST_VIEW / (this.to - this.from));
    this.setView(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  pan(time) {
    this.setView(this.from + time, this.to + time);
  }

  frame(start, end, room = 0.4) {
    const margin = Math.max((end - start) * room, 2000);
    this.setView(start - margin, end + margin);
  }

  showRows(rows) {
    const { start, end } = this.slices;
    const from = rows.reduce((time, row) => Math.min(time, start[row.first]), Infinity);
    this.frame(from, rows.reduce((time, row) => Math.max(time, end[row.last - 1]), 0), 0.05);
  }

  filter(text) {
    const needle = text.toLowerCase();
    const matches = ({ name, details }) => (details.function ?? name).toLowerCase().includes(needle);
    this.wanted = needle ? this.slices.descriptions.map(matches) : null;
    this.matchesBefore = this.wanted && this.slices.countMatches(this.wanted);
    const count = this.matchesBefore?.at(-1);
    this.found.textContent = needle && format.counted(count, "event") + (count ? "; Enter goes to the next" : "");
    this.repaint();
  }

  scrollTo(row) {
    this.unfolded.add(row.line ? null : row.fold);
    this.arrange();
    const top = row.line.index * ROW_HEIGHT;
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, top - this.height + 4 * ROW_HEIGHT, top - ROW_HEIGHT);
  }

  showSlice(slice) {
    const { start, end, launch } = this.slices, untimed = end[slice] === start[slice] && launch[slice] >= 0;
    this.frame(start[untimed ? launch[slice] : slice], end[slice]);
    this.scrollTo(this.slices.row(slice));
    this.select(slice);
  }

  // Goes round to the first after the last.
  showNext(wanted) {
    const next = this.slices.next(wanted, this.selected);
    const slice = next >= 0 ? next : this.slices.next(wanted, -1);
    if (slice >= 0) this.showSlice(slice);
  }

  launchesOf(kernel) {
    return this.slices.descriptions.map((description) => description.details.function === kernel);
  }

  canShow(finding) {
    return finding.start != null || (Boolean(finding.kernel) && this.kernels.has(finding.kernel));
  }

  // Marks a finding's span, or goes to a launch of its kernel.
  show({ start, end, kernel, pid }) {
    const { slices } = this;
    this.marked = start == null ? null : [start, end];
    this.select(-1);
    if (this.marked) {
      const rows = slices.rows.filter((row) => row.track.pid === pid);
      const exact = rows.map((row) => slices.near(row, (start + end) / 2, 0))
        .find((slice) => slices.start[slice] === start && slices.end[slice] === end);
      if (exact != null) this.showSlice(exact);
      else if (rows.length) this.scrollTo(rows[0]);
      this.frame(start, end);
    } else {
      this.showNext(this.launchesOf(kernel));
    }
    this.element.scrollIntoView({ block: "center" });
  }

  facts(slice) {
    const { name, details } = this.slices.describe(slice), start = this.slices.start[slice];
    const duration = this.slices.end[slice] - start, call = this.slices.launch[slice];
    const facts = Object.entries(details).map(([key, value]) => [
      key.replace(/_bytes$/, "").replaceAll("_", " "),
      key.endsWith("bytes") ? format.bytes(value) : format.shortened(String(value), 300),
    ]);
    if (details.bytes && duration) facts.push(["rate", format.rate((details.bytes / duration) * 1e9)]);
    if (call >= 0 && duration) facts.unshift(["after its launch", format.time(start - this.slices.start[call])]);
    if (duration) facts.unshift(["takes", format.time(duration)]);
    facts.unshift(["at", format.time(start)]);
    return [html("b", {}, format.shortened(name, 200)),
      ...facts.map(([key, value]) => html("span.fact", {}, html("span.muted", {}, `${key} `), value))];
  }

  link() {
    this.linked = [this.hovered, this.selected].flatMap((slice) => (slice < 0 ? [] : this.slices.workOf(slice, MOST_ARROWS)));
    this.repaint();
  }

  select(slice) {
    this.selected = slice;
    this.status.replaceChildren(...(slice < 0 ? [html("span.muted", {}, this.hint)] : this.facts(slice)));
    this.link();
  }

  lineAt({ offsetY }) {
    return offsetY < AXIS_HEIGHT ? null : this.lines[Math.floor((offsetY - AXIS_HEIGHT + this.scrolled) / ROW_HEIGHT)];
  }

  sliceAt(event) {
    const row = event.offsetX >= this.gutter && this.lineAt(event)?.row;
    return row ? this.slices.near(row, this.time(event.offsetX), 3 * this.pixel()) : -1;
  }

  hover(slice, event) {
    const { tooltip } = this;
    tooltip.hidden = slice < 0;
    if (slice !== this.hovered) {
      this.hovered = slice;
      if (slice >= 0) tooltip.replaceChildren(...this.facts(slice));
      this.link();
    }
    if (slice < 0) return;
    const below = event.clientY + 16 + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - 500)}px`;
    tooltip.style.top = `${below ? event.clientY + 16 : event.clientY - 10 - tooltip.offsetHeight}px`;
  }

  click(event) {
    const fold = this.lineAt(event)?.fold;
    if (!fold) return this.select(this.sliceAt(event));
    if (!this.unfolded.delete(fold)) this.unfolded.add(fold);
    this.arrange();
    this.repaint();
  }

  // A plain wheel is left to scroll the tracks and the page.
  wheel(event) {
    const unit = event.deltaMode ? 16 : 1;
    if (event.ctrlKey || event.metaKey)
      this.zoom(Math.exp(clamp(event.deltaY * unit, -50, 50) / 100), this.time(Math.max(event.offsetX, this.gutter)));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      this.pan((event.deltaX || event.deltaY) * unit * this.pixel());
    else return;
    event.preventDefault();
  }

  // Keys work while the timeline has the focus or the mouse.
  key(event) {
    const step = (this.to - this.from) / 5;
    const action = {
      w: () => this.zoom(0.7), s: () => this.zoom(1 / 0.7), a: () => this.pan(-step), d: () => this.pan(step),
      0: () => this.setView(0, this.slices.span),
    }[{ "+": "w", "=": "w", "-": "s", ArrowLeft: "a", ArrowRight: "d" }[event.key] ?? event.key];
    const addressed = event.target === this.canvas || (this.canvas.matches(":hover") && !event.target.matches("input"));
    if (!action || !addressed || event.ctrlKey || event.metaKey || event.altKey) return;
    action();
    event.preventDefault();
  }

  listen() {
    let drag = null;
    fillElement(this.canvas, {
      onpointerdown: (event) => {
        drag = { x: event.clientX, moved: false };
        this.canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) {
          this.pan((drag.x - event.clientX) * this.pixel());
          drag.x = event.clientX;
        }
        this.hover(drag?.moved ? -1 : this.sliceAt(event), event);
        this.canvas.style.cursor = drag?.moved ? "grabbing" : this.lineAt(event)?.fold ? "pointer" : "default";
      },
      onpointerup: (event) => {
        if (drag && !drag.moved) this.click(event);
        drag = null;
      },
      onpointercancel: () => (drag = null),
      onpointerleave: () => this.hover(-1),
      ondblclick: (event) => {
        const slice = this.sliceAt(event);
        if (slice >= 0) this.showSlice(slice);
      },
      onwheel: (event) => this.wheel(event),
    }, []);
    document.addEventListener("keydown", (event) => this.key(event));
  }
}
