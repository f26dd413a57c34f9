// Quantities as text. What is not known shows as a dash, never as 0.

function scaled(value, step, units) {
  if (!Number.isFinite(value)) return "–";
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(3))} ${units[unit]}`;
}

const format = {
  time: (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]),
  bytes: (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]),
  rate: (bytes) => scaled(bytes, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
  flops: (flops) => scaled(flops, 1000, ["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"]),
  percent: (value) => (Number.isFinite(value) ? `${value.toFixed(1)}%` : "–"),
  number: (value) =>
    Number.isFinite(value)
      ? value.toLocaleString("en-US", { maximumFractionDigits: Math.abs(value) < 100 ? 2 : 0 })
      : "–",
  counted: (count, noun) => `${format.number(count)} ${noun}${count === 1 ? "" : "s"}`,
  shortened: (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text),
  place: (file, line) => file.slice(file.lastIndexOf("/") + 1) + (line ? `:${line}` : ""),
};

// A quotient, or null if either part is missing.
function ratio(part, whole, factor = 1) {
  return part != null && whole > 0 ? (factor * part) / whole : null;
}
