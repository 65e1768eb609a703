import { createButton, createElement, createNote, download, downloadCsv } from "./dom.js";
import { compareNatural, createMatcher, formatValue } from "./text.js";

const INITIAL_ROW_COUNT = 10;
// A table only slightly longer than `INITIAL_ROW_COUNT` is shown in full.
const MAX_UNCOLLAPSED_ROWS = 16;

/** Add sorting, a filter and download buttons to the table in `container`. */
export function enhanceTable(container) {
  const table = container.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.tHead.rows[0].cells].map((headerCell) => headerCell.textContent);
  const isLong = rows.length > MAX_UNCOLLAPSED_ROWS && !("whole" in container.dataset);
  setCellHeaders(table);
  let matching = rows;
  let limit = isLong ? INITIAL_ROW_COUNT : Infinity;

  const filter = createFilterInput(() => refresh());
  const countLabel = createNote("", "span");
  const moreButton = createButton("Show all", () => {
    limit = limit === Infinity ? INITIAL_ROW_COUNT : Infinity;
    moreButton.textContent = limit === Infinity ? "Show fewer" : "Show all";
    refresh();
  });
  const refresh = () => {
    const matches = createMatcher(filter.value);
    matching = rows.filter((row) => [...row.cells].some((cell) => matches(cell.textContent)));
    const visible = new Set(matching.slice(0, limit));
    for (const row of rows) row.classList.toggle("left-out", !visible.has(row));
    countLabel.textContent =
      visible.size < rows.length ? `${visible.size} of ${formatValue(rows.length)} rows` : "";
  };
  makeSortable(table, (column, sign) => {
    rows.sort((a, b) =>
      compareValues(getSortKey(a.cells[column]), getSortKey(b.cells[column]), sign),
    );
    table.tBodies[0].append(...rows);
    refresh();
  });

  const { name, latex } = container.dataset;
  const getCsvRows = () => [headers, ...matching.map((row) => [...row.cells].map(getExactValue))];
  const tools = [
    rows.length > 5 ? filter : null,
    isLong ? moreButton : null,
    createButton("CSV", () => downloadCsv(name, getCsvRows())),
    createButton("LaTeX", () => download(`${name}.tex`, "text/x-tex", latex)),
    countLabel,
  ];
  container.append(createElement("div", { className: "tools" }, tools));
  refresh();
}

/** Set each cell's `data-title` to its header, for the record layout of narrow screens. */
export function setCellHeaders(table) {
  const headerCells = table.tHead.rows[0].cells;
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.title = headerCells[cell.cellIndex].textContent;
  }
}

/** Add the class "wide" to overflowing tables. Narrow screens show their rows as records. */
export function markWideTables() {
  const containers = [...document.querySelectorAll(".current .scroll")];
  for (const container of containers) container.classList.remove("wide");
  const wide = containers.filter((container) => container.scrollWidth > container.clientWidth);
  for (const container of wide) container.classList.add("wide");
}

export function createFilterInput(oninput) {
  return createElement("input", {
    type: "text",
    placeholder: "Filter",
    ariaLabel: "Filter the rows",
    oninput,
  });
}

/** Turn the headers into buttons that call `sort(columnIndex, sign)`, with `sign` 1 or −1. */
export function makeSortable(table, sort) {
  const headerCells = [...table.tHead.rows[0].cells];
  for (const headerCell of headerCells.filter((cell) => cell.textContent)) {
    const sortByColumn = () => {
      const isAscending = headerCell.ariaSort
        ? headerCell.ariaSort === "descending"
        : !headerCell.classList.contains("number");
      for (const other of headerCells) other.ariaSort = null;
      headerCell.ariaSort = isAscending ? "ascending" : "descending";
      sort(headerCell.cellIndex, isAscending ? 1 : -1);
    };
    headerCell.replaceChildren(createButton(headerCell.textContent, sortByColumn));
  }
}

/** Compare two values for sorting. Empty values come last for either `sign`. */
export function compareValues(a, b, sign) {
  const isEmpty = (value) => value === null || value === "";
  if (isEmpty(a) || isEmpty(b)) return isEmpty(a) - isEmpty(b);
  const areNumbers = typeof a === "number" && typeof b === "number";
  return sign * (areNumbers ? a - b : compareNatural(String(a), String(b)));
}

function getSortKey(cell) {
  const number = cell.dataset.exact ?? cell.dataset.value;
  return number === undefined ? cell.textContent : Number(number);
}

function getExactValue(cell) {
  if (cell.dataset.exact) return Number(cell.dataset.exact);
  const names = [...cell.querySelectorAll("[data-name]")].map((link) => link.dataset.name);
  if (!names.length) return cell.textContent;
  return names.join(names.some((name) => name.includes(",")) ? "; " : ", ");
}
