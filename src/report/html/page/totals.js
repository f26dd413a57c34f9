// The tables of kernels, copies, calls and metrics.

const MANAGED_TITLES = {
  cpu_faults: "CPU page faults", gpu_faults: "GPU page faults", thrashing: "Thrashing",
  throttling: "Throttling", remote_map: "Remote mapping",
};

function timeColumns(rows) {
  const whole = sumOf(rows, "total_ns");
  return [
    { title: "Share", value: (row) => ratio(row.total_ns, whole, 100), format: format.percent, share: (value) => value },
    { title: "Time", value: (row) => row.total_ns, format: format.time },
    { title: "Calls", value: (row) => row.calls, format: format.number },
    { title: "Average", value: (row) => ratio(row.total_ns, row.calls), format: format.time },
    { title: "Shortest", value: (row) => row.min_ns, format: format.time },
    { title: "Longest", value: (row) => row.max_ns, format: format.time },
  ];
}

const kernelColumn = (nameOf) => ({ title: "Kernel", text: true, value: (row) => kernelLabel(nameOf(row)), hint: nameOf });

function kernelTable(kernels, timeline) {
  const percentage = (title, metric, { factor = 1, bad = (value) => value < 50 } = {}) => ({
    title, value: (row) => ratio(row.metrics[metric]?.avg, 1, factor), format: format.percent, bad,
    hint: (row) => `${metric}, ${row.metrics[metric]?.source ?? "not collected"}`,
  });
  const link = ({ name }) => timeline?.canShow({ kernel: name }) && html("a", {
    href: "#timeline",
    onclick: (event) => {
      event.preventDefault();
      timeline.show({ kernel: name });
    },
  }, kernelLabel(name));
  return sortableTable([
    { ...kernelColumn((row) => row.name), cell: link },
    ...timeColumns(kernels),
    percentage("Load efficiency", "gld_efficiency"),
    percentage("Store efficiency", "gst_efficiency"),
    percentage("Active lanes", "warp_execution_efficiency"),
    percentage("Occupancy", "achieved_occupancy", { factor: 100, bad: null }),
  ], kernels);
}

// Every card lists the same kernels, in the same order.
function cardTable(cards) {
  if (cards.length === 0) return null;
  const times = cards.map(({ model, name, kernels }) => ({
    title: model, value: (row) => kernels[row.place].total_ns, hint: () => `${name}, estimated`,
    format: (time, { place }) => {
      const { calls } = kernels[place];
      return format.time(time) + (calls === cards[0].kernels[place].calls ? "" : ` (${format.counted(calls, "call")})`);
    },
  }));
  const rows = cards[0].kernels.map(({ name }, place) => ({ name, place }));
  const remarks = cards.flatMap(({ model, failure, caveat }) => [failure, caveat].filter(Boolean).map((text) => `${model}: ${text}`));
  return html("div", {}, sortableTable([kernelColumn((row) => row.name), ...times], rows),
    remarks.map((text) => html("p.muted", {}, prose(text))));
}

// A column for each reason that holds up some kernel, the one that costs most time first.
function stallTable(kernels) {
  const rows = kernels.filter(({ stalls }) => stalls.length);
  const shares = rows.flatMap(({ stalls, total_ns }) => stalls.map((stall) => ({ ...stall, weight: stall.percent * (total_ns ?? 1) })));
  const columns = [...groupBy(shares, ({ metric }) => metric).values()]
    .filter((same) => same.some(({ percent }) => percent >= 5))
    .sort((a, b) => sumOf(b, "weight") - sumOf(a, "weight"))
    .map(([{ metric, cause, source }]) => ({
      title: cause, value: (row) => row.stalls.find((stall) => stall.metric === metric)?.percent,
      format: format.percent, share: (value) => value, hint: () => `${metric}, ${source}`,
    }));
  return columns.length === 0 ? null : stack(html("p.muted", {}, "What warps wait for, as shares of the cycles in which they do not issue."),
    sortableTable([kernelColumn((row) => row.name), ...columns], rows));
}

function totalsTable(title, rows) {
  return sortableTable([
    { title, text: true, value: (row) => row.name },
    ...timeColumns(rows),
    { title: "Faults", value: (row) => row.faults, format: format.number },
    { title: "Size", value: (row) => row.bytes, format: format.bytes },
    { title: "Rate", value: (row) => ratio(row.bytes, row.total_ns, 1e9), format: format.rate },
  ], rows);
}

function transferTable({ copies, managed }) {
  return totalsTable("Kind", [
    ...copies.map((row) => ({ ...row, name: row.kind === "memset" ? "Memset" : `Copy ${row.kind}` })),
    ...managed.map((row) => ({ ...row, name: MANAGED_TITLES[row.kind] ?? `Migration ${row.kind}` })),
  ]);
}

function metricTable(kernels, definitions) {
  const defined = new Map(definitions.map((definition, place) => [definition.name, { ...definition, place }]));
  const rows = kernels.flatMap((kernel) => Object.entries(kernel.metrics)
    .filter(([, stat]) => stat.avg != null)
    .map(([name, stat]) => ({ kernel: kernel.name, name, unit: "number", description: "", place: defined.size, ...stat, ...defined.get(name) }))
    .sort((a, b) => a.place - b.place));
  const statistic = (title, field) => ({ title, value: (row) => row[field], format: (value, row) => format[row.unit](value) });
  return sortableTable([
    kernelColumn((row) => row.kernel),
    { title: "Metric", text: true, value: (row) => row.name },
    { title: "Description", text: true, value: (row) => format.shortened(row.description, 56), hint: (row) => row.description },
    statistic("Min", "min"), statistic("Average", "avg"), statistic("Max", "max"),
    { title: "Source", text: true, value: (row) => row.source },
  ], rows);
}
