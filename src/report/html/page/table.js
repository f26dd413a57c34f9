// A table that sorts by a click on a heading, and filters by text.

const FIRST_ROWS = 12, MORE_ROWS = 500;

// A column is {title, value(row)}, and then either `text: true` or `format(value, row)`. It may have
// `cell(row)` for its own content, `hint(row)`, `bad(value)`, and `share(value)`, the percentage
// of the cell that a bar fills. Columns that no row has a value for are left out.
function tableCell(column, row) {
  const value = column.value(row);
  const content = column.cell?.(row) || (column.text ? value : column.format(value, row));
  const cell = html(column.text ? "td.text" : "td", { title: column.hint?.(row) }, content);
  if (value != null && column.bad?.(value)) cell.classList.add("bad");
  if (value != null && column.share) {
    cell.classList.add("share");
    cell.style.setProperty("--share", `${column.share(value)}%`);
  }
  return cell;
}

// The column with a bar in each cell, the longest for the largest value among the rows.
function withBars(column, rows) {
  const most = rows.reduce((largest, row) => Math.max(largest, column.value(row) ?? 0), 0);
  return { ...column, share: (value) => ratio(value, most, 100) ?? 0 };
}

// Unknown values come last either way.
function sortRows(rows, column, direction) {
  rows.sort((left, right) => {
    const a = column.value(left), b = column.value(right);
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (column.text ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  });
}

// null if there are no rows.
function sortableTable(allColumns, allRows) {
  if (allRows.length === 0) return null;
  const rows = [...allRows], body = html("tbody"), count = html("span.muted");
  const columns = allColumns.filter((column) => rows.some((row) => column.value(row) != null));
  let limit = FIRST_ROWS;
  const more = button("Show more", () => fill((limit += MORE_ROWS)));
  const search = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter", oninput: () => fill() });

  function fill() {
    const words = search.value.toLowerCase().split(" ");
    const kept = rows.filter((row) => {
      const text = columns.map((column) => (column.text ? column.value(row) : "")).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const shown = kept.slice(0, limit);
    body.replaceChildren(...shown.map((row) => html("tr", {}, columns.map((column) => tableCell(column, row)))));
    count.textContent = `${format.number(shown.length)} of ${format.number(kept.length)}`;
    more.hidden = shown.length === kept.length;
  }

  const headings = columns.map((column) => {
    const heading = html(column.text ? "th.text" : "th", {}, button(column.title, () => {
      const current = heading.getAttribute("aria-sort");
      const ascending = current ? current === "descending" : column.text;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      sortRows(rows, column, ascending ? 1 : -1);
      fill();
    }));
    return heading;
  });
  fill();
  return html("div.card", {},
    rows.length > FIRST_ROWS && html("div.bar.tools", {}, search),
    html("div.scroll", {}, html("table.sortable", {}, html("thead", {}, html("tr", {}, headings)), body)),
    rows.length > FIRST_ROWS && html("div.bar.more", {}, count, more));
}
