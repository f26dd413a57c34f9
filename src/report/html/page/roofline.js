// The roofline: each kernel's arithmetic rate against its operations per byte, under the ceilings.

const PLOT = { width: 1000, height: 380, left: 92, right: 985, top: 14, bottom: 340 };

function operationRate(rate, arithmetic) {
  return arithmetic?.startsWith("INT") ? format.flops(rate).replace("FLOP", "OP") : format.flops(rate);
}

// Spans the whole decades around the values.
function logarithmicScale(values, from, to) {
  const least = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const most = Math.ceil(Math.log10(Math.max(...values) * 1.3));
  const decades = Array.from({ length: most - least + 1 }, (_, i) => Number(`1e${least + i}`));
  return { decades, at: (value) => from + ((Math.log10(value) - least) / (most - least)) * (to - from) };
}

function rooflineGrid(x, y) {
  return [
    x.decades.map((value) => [
      svg("line", { class: "grid", x1: x.at(value), x2: x.at(value), y1: PLOT.top, y2: PLOT.bottom }),
      svg("text", { x: x.at(value), y: PLOT.bottom + 15, "text-anchor": "middle" }, String(value)),
    ]),
    y.decades.map((value) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y.at(value), y2: y.at(value) }),
      svg("text", { x: PLOT.left - 8, y: y.at(value) + 4, "text-anchor": "end" }, format.flops(value)),
    ]),
    svg("text", { x: (PLOT.left + PLOT.right) / 2, y: PLOT.height - 6, "text-anchor": "middle" },
      "operations per byte of device memory"),
  ];
}

function roof({ arithmetic, peak_flops, peak_bytes }, x, y) {
  const start = Math.max(x.decades[0], y.decades[0] / peak_bytes), ridge = peak_flops / peak_bytes;
  const corners = [[start, start * peak_bytes], [ridge, peak_flops], [x.decades.at(-1), peak_flops]];
  return [
    svg("polyline", { class: "roof", points: corners.map(([a, b]) => `${x.at(a)},${y.at(b)}`).join(" ") }),
    svg("text", { x: PLOT.right - 6, y: y.at(peak_flops) - 7, "text-anchor": "end" },
      `${arithmetic} ${operationRate(peak_flops, arithmetic)}, ${format.rate(peak_bytes)}`),
  ];
}

// `taken` holds the places of earlier names; a name that would cover one is left to the tooltip.
function rooflineDot(point, x, y, taken) {
  const cx = Math.min(x.at(point.intensity), PLOT.right), cy = y.at(point.rate), leftward = cx > PLOT.right - 190;
  const clear = ([a, b], dy) => Math.abs(a - cx) > 160 || Math.abs(b - cy - dy) > 12;
  const dy = [14, 27, 40].find((offset) => taken.every((place) => clear(place, offset)));
  if (dy) taken.push([cx, cy + dy]);
  const reached = point.timed
    ? `${operationRate(point.rate, point.arithmetic)}, ${format.percent((100 * point.rate) / point.ceiling)} of its ${point.arithmetic} ceiling`
    : `at most ${operationRate(point.rate, point.arithmetic)}`;
  const reuse = point.intensity === Infinity ? "no bytes of device memory" : `${format.number(point.intensity)} operations a byte`;
  return [
    svg("circle", { cx, cy, r: 5, class: point.timed ? null : "untimed" },
      svg("title", {}, `${point.name}: ${reuse}, ${reached}`)),
    dy && svg("text", { class: "name", x: cx + (leftward ? -7 : 7), y: cy + dy, "text-anchor": leftward ? "end" : null },
      format.shortened(point.name, 30)),
  ];
}

function rooflinePoint({ kernel, arithmetic, flops, bytes, duration_ns, peak_flops_per_second, peak_bytes_per_second }) {
  const intensity = flops > 0 && bytes === 0 ? Infinity : ratio(flops, bytes);
  const ceiling = Math.min(peak_flops_per_second, intensity * peak_bytes_per_second);
  return {
    name: kernelLabel(kernel), intensity, ceiling, timed: duration_ns > 0, rate: ratio(flops, duration_ns, 1e9) ?? ceiling,
    arithmetic, peak_flops: peak_flops_per_second, peak_bytes: peak_bytes_per_second,
  };
}

// null if no kernel can be placed.
function rooflineFigure(kernels) {
  const points = kernels.map(rooflinePoint).filter(({ intensity, ceiling }) => intensity > 0 && ceiling > 0);
  if (points.length === 0) return null;
  const x = logarithmicScale(points.flatMap((p) => [p.intensity, (3 * p.peak_flops) / p.peak_bytes]).filter(Number.isFinite), PLOT.left, PLOT.right);
  const y = logarithmicScale(points.flatMap((p) => [p.rate, p.peak_flops]), PLOT.bottom, PLOT.top);
  // Each kind of arithmetic has a roof of its own, which is drawn unless a higher one is close.
  const roofs = [], taken = [];
  for (const point of [...points].sort((a, b) => b.peak_flops - a.peak_flops))
    if (roofs.length === 0 || point.peak_flops * 1.3 < roofs.at(-1).peak_flops) roofs.push(point);
  return html("figure.card.roofline", {},
    svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": "Roofline" },
      rooflineGrid(x, y), roofs.map((point) => roof(point, x, y)), points.map((point) => rooflineDot(point, x, y, taken))),
    html("figcaption", {}, "Under the slope a kernel is bound by memory, under the flat by arithmetic.",
      points.some((p) => p.intensity === Infinity) && " A dot on the right edge finds all its data in the caches.",
      points.some((p) => !p.timed) && " A hollow dot has no time, and stands on its ceiling.",
      report.sources.traffic.source === "absent" && " The bytes are all that a kernel asks of global memory; caches can only move it to the right."));
}

// The timed kernels, those that do no floating-point arithmetic too.
function ceilingTable(kernels) {
  const against = (title, amount, peak, show) => {
    const rate = (row) => ratio(row[amount], row.duration_ns, 1e9);
    return [{ title, value: rate, format: show },
      { title: "Of its peak", value: (row) => ratio(rate(row), row[peak], 100), format: format.percent, share: (value) => value }];
  };
  return sortableTable([
    kernelColumn((row) => row.kernel),
    { title: "A launch", value: (row) => row.duration_ns, format: format.time },
    ...against("Memory", "bytes", "peak_bytes_per_second", format.rate),
    ...against("Arithmetic", "flops", "peak_flops_per_second", format.flops),
    { title: "Kind", text: true, value: (row) => row.arithmetic },
    { title: "Tensor cores busy", value: (row) => 100 * row.tensor_busy || null, format: format.percent, share: (value) => value },
    { title: "Bound by", text: true, value: (row) => row.bound_by },
    { title: "Busiest part", text: true, value: (row) => row.busiest && `${row.busiest} ${Math.round(100 * row.busy)}%` },
    { title: "Traffic and bounds", text: true, value: (row) => row.source },
  ], kernels.filter((row) => row.duration_ns > 0));
}
