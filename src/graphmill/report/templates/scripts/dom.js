/** Create a DOM element. String children are inserted as text, never as HTML. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

export function createButton(text, onclick) {
  return createElement("button", { type: "button", onclick }, text);
}

export function createNote(text, tag = "p") {
  return createElement(tag, { className: "aside" }, text);
}

export function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

export function downloadCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(escapeCsvCell).join(",")}\n`);
  download(`${name}.csv`, "text/csv", `\ufeff${lines.join("")}`);
}

function escapeCsvCell(value) {
  let text = String(value ?? "");
  const isNumber = typeof value === "number" || /^-\d+(\.\d+)?$/.test(text);
  // Prevent formula injection in spreadsheets.
  if (!isNumber && /^(\s*[-=+@]|[\t\r])/.test(text)) text = `'${text}`;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
