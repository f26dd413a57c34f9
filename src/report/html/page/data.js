// The page's data: `report` is what --json writes, and `extras` is the rest.

const [report, extras] = ["report", "extras"].map((id) => JSON.parse(document.getElementById(id).textContent));

const shortNames = new Map(extras.short_names);
const namesakes = groupBy(shortNames.values(), (name) => name);

// Kernels that share a short name, as a template's instances do, show their whole one.
function kernelLabel(name) {
  const short = shortNames.get(name);
  return (namesakes.get(short)?.length === 1 ? short : name.replace(/^void /, "")) || "Graph";
}

// null if no row has the field.
function sumOf(rows, field) {
  return rows.reduce((sum, row) => (row[field] == null ? sum : (sum ?? 0) + row[field]), null);
}
