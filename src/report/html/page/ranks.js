// The tables that compare the ranks of a job.

const RANK_MEASURES = {
  span_ns: "Span", compute_ns: "Compute", copies_ns: "Copies", communication_ns: "Communication",
  exposed_communication_ns: "Not hidden", idle_ns: "Idle",
  launches: "Launches", threads: "Threads", instructions: "Warp instructions",
};

const measureFormat = (key) => (key.endsWith("_ns") ? format.time : format.number);

function rankTable(ranks) {
  const label = ({ rank, straggler, partial }) => [rank, straggler && "(straggler)", partial && "(partial)"].filter((word) => word !== false).join(" ");
  return sortableTable([
    { title: "Rank", text: true, value: label, hint: (row) => row.file, bad: (text) => text.includes("(") },
    { title: "Host", text: true, value: (row) => row.host },
    ...Object.entries(RANK_MEASURES).filter(([key]) => sumOf(ranks, key) > 0).map(([key, title]) =>
      withBars({ title, value: (row) => row[key], format: measureFormat(key) }, ranks)),
  ], ranks);
}

function kernelSpreadTable(kernels) {
  const amount = (title, field) => ({ title, value: (row) => row[field], format: (value, row) => measureFormat(row.measure)(value) });
  return sortableTable([
    kernelColumn((row) => row.name),
    { title: "Measure", text: true, value: (row) => RANK_MEASURES[row.measure] },
    amount("Least", "min"), amount("Median", "median"), amount("Most", "max"),
    { title: "On rank", value: (row) => row.max_rank, format: format.number },
  ], kernels);
}

// null unless the report is of a job.
function rankTables({ ranks, kernel_spread }) {
  return ranks && stack(rankTable(ranks), kernelSpreadTable(kernel_spread));
}
