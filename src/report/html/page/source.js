// Source listings, with what each line costs in one launch.

// The sum of a count over loads and stores, or null.
function both(counts, space, name) {
  const load = counts[`${space}_LOAD_${name}`], store = counts[`${space}_STORE_${name}`];
  return load == null && store == null ? null : (load ?? 0) + (store ?? 0);
}

const times = (value) => (value == null ? "" : `${format.number(value)}×`);

const stallWords = ({ cause, percent }) => `${cause} (${Math.round(percent)}%)`;

const LINE_COLUMNS = [
  { title: "Share", value: (c) => c.TIME_PERCENT, format: format.percent },
  { title: "Warps wait for", text: true, value: (c) => (c.stalls?.length ? stallWords(c.stalls[0]) : null) },
  { title: "Estimated time", value: (c) => c.TIME, format: format.time },
  { title: "Warp instructions", value: (c) => c.INSTRUCTIONS, format: format.number },
  { title: "Active lanes", value: (c) => ratio(c.THREAD_INSTRUCTIONS, c.INSTRUCTIONS), format: format.number },
  { title: "Global sectors", value: (c) => both(c, "GLOBAL", "SECTORS"), format: format.number },
  { title: "Sectors over ideal", format: times, bad: (value) => value >= 2,
    value: (c) => ratio(both(c, "GLOBAL", "SECTORS"), both(c, "GLOBAL", "IDEAL_SECTORS")) },
  { title: "Host sectors", value: (c) => c.HOST_SECTORS || null, format: format.number },
  { title: "Shared wavefronts", value: (c) => both(c, "SHARED", "WAVEFRONTS"), format: format.number },
  { title: "Bank conflicts", value: (c) => both(c, "SHARED", "CONFLICTS") || null, format: format.number, bad: () => true },
  { title: "Local sectors", value: (c) => both(c, "LOCAL", "SECTORS"), format: format.number },
  { title: "Atomic conflicts", format: format.number,
    value: (c) => (c.GLOBAL_ATOMIC_CONFLICTS ?? 0) + (c.SHARED_ATOMIC_CONFLICTS ?? 0) || null },
  { title: "Divergent branches", value: (c) => c.DIVERGENT_BRANCHES || null, format: format.number },
];

// What the sampled warps wait for on a costly line, and what to try: first of all, the fix of a finding.
function stallNote({ stalls, TIME_PERCENT }, hasFinding) {
  if (!stalls?.length || TIME_PERCENT < 10) return null;
  const shown = stalls.filter(({ percent }, i) => i === 0 || percent >= 10);
  return html("p.stall", {}, `Warps wait here for ${shown.map(stallWords).join(", and for ")}.`,
    stalls[0].advice && html("span.muted", {}, hasFinding ? " To try first: the fix of this kernel's finding." : ` To try: ${stalls[0].advice}`));
}

const SYNTAX = /(\/\/.*)|\b(__\w+__|if|else|for|while|do|return|break|continue|const|static|void|int|unsigned|float|double|bool|char|long|size_t|struct|template|typename|auto)\b/;

function highlighted(text) {
  return text.split(SYNTAX).map((part, i) => part && [part, html("span.comment", {}, part), html("span.keyword", {}, part)][i % 3]);
}

const placeKey = ({ kernel, file }, line) => `${kernel}:${line}:${file}`;

class Source {
  // `flagged` are the findings and defects.
  constructor({ listings: all, accesses }, flagged) {
    const listings = all.filter(({ lines }) => lines.some(({ text, counts }) => text != null || Object.keys(counts).length));
    this.accesses = groupBy(accesses, (access) => placeKey(access, access.line));
    this.flags = groupBy(flagged, (finding) => placeKey(finding, finding.line));
    this.listings = new Map(listings.map((listing) => [placeKey(listing, 0), listing]));
    const isFlagged = (listing) => listing.lines.some(({ number }) => this.flags.has(placeKey(listing, number)));
    const places = new Map(report.kernels.map(({ name }, place) => [name, place]));
    listings.sort((a, b) => (places.get(a.kernel) ?? -1) - (places.get(b.kernel) ?? -1));
    const ordered = [...listings.filter(isFlagged), ...listings.filter((listing) => !isFlagged(listing))];
    this.element = ordered.length === 0 ? null : html("div", {}, ordered.map((listing) => this.fold(listing)));
    if (ordered.length) this.open(ordered[0]);
  }

  // The line that a finding names, or undefined.
  lineOf(finding) {
    return this.listings.get(placeKey(finding, 0))?.lines.find(({ number }) => number === finding.line);
  }

  accessesAt(place, line) {
    return this.accesses.get(placeKey(place, line)) ?? [];
  }

  show(finding) {
    this.open(this.listings.get(placeKey(finding, 0)));
    this.element.querySelector(".target")?.classList.remove("target");
    const { element } = this.lineOf(finding);
    element.classList.add("target");
    element.scrollIntoView({ block: "center" });
  }

  fold(listing) {
    const missing = listing.lines.every(({ text }) => text == null);
    listing.element = html("details.card.listing", { ontoggle: () => listing.element.open && this.open(listing) },
      html("summary", {}, html("b", {}, listing.kernel ? format.shortened(kernelLabel(listing.kernel), 120) : "Host code"),
        html("span.muted", { title: listing.file }, ` ${format.place(listing.file)}`, missing && " (the file could not be read)")));
    return listing.element;
  }

  // A listing is built when it is first opened.
  open(listing) {
    listing.table ??= listing.element.appendChild(html("div.scroll", {}, this.table(listing)));
    listing.element.open = true;
  }

  table(listing) {
    const { lines } = listing;
    const columns = LINE_COLUMNS.filter((column) => lines.some(({ counts }) => column.value(counts) != null));
    if (columns.length) columns[0] = withBars(columns[0], lines.map(({ counts }) => counts));
    const hasFinding = lines.some(({ number }) => this.flags.has(placeKey(listing, number)));
    const across = (...content) => html("tr", {}, html("td"), html("td.picture", { colspan: columns.length + 1 }, content));
    return html("table", {},
      columns.length > 0 && html("tr", {}, html("th"), html("th.text", {}, "For one launch"), columns.map(({ title, text }) => html(text ? "th.text" : "th", {}, title))),
      lines.map((line, i) => [
        i > 0 && line.number > lines[i - 1].number + 1 && across("⋯"),
        this.row(listing, line, columns),
        [stallNote(line.counts, hasFinding)].map((note) => note && across(note)),
        this.accessesAt(listing, line.number).map(warpFigure).map((figure) => figure && across(figure)),
      ]));
  }

  row(listing, line, columns) {
    const flags = this.flags.get(placeKey(listing, line.number));
    const cells = columns.map((column) => (column.value(line.counts) == null ? html("td") : tableCell(column, line.counts)));
    line.element = html(flags ? "tr.flagged" : "tr", { title: flags?.map((flag) => flag.title ?? flag.rule).join("\n") },
      html("td.muted", {}, String(line.number)), html("td.code", { title: line.text }, highlighted(line.text ?? "")), cells);
    return line.element;
  }
}
