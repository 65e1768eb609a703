import { getExplorer } from "./explorer.js";
import { enhanceFigure } from "./figures.js";
import { startSearch } from "./search.js";
import { enhanceTable, markWideTables } from "./tables.js";

const pages = [...document.querySelectorAll(".page")];
const nav = document.querySelector("nav");
const menu = document.querySelector(".menu");
const enhancedPages = new Set();

/** Show the page that the URL hash names, and in it any heading, node or group. */
async function handleRoute() {
  const hash = location.hash.slice(1);
  const page = pages.find(({ id }) => `${hash}/`.startsWith(`${id}/`)) ?? pages[0];
  const segments = hash
    .slice(page.id.length + 1)
    .split("/")
    .map(decodeSegment);
  if (!page.classList.contains("current")) openPage(page);
  if (segments[0] === "part") document.getElementById(hash)?.scrollIntoView();
  if (page.classList.contains("dataset")) {
    const explorer = await getExplorer(page);
    if (location.hash.slice(1) === hash) explorer.show(segments);
  }
}

function decodeSegment(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // malformed, such as a bare %
  }
}

function openPage(page) {
  const isFirst = !enhancedPages.size;
  for (const other of pages) other.classList.toggle("current", other === page);
  for (const entry of nav.children) {
    const isCurrent = entry.classList.toggle("current", entry.dataset.page === page.id);
    entry.firstElementChild.ariaCurrent = isCurrent ? "page" : null;
  }
  document.title = `${page.dataset.title} · graphmill`;
  if (!enhancedPages.has(page)) {
    enhancedPages.add(page);
    page.querySelectorAll(".table").forEach(enhanceTable);
    page.querySelectorAll(".drawing").forEach(enhanceFigure);
  }
  markWideTables();
  if (isFirst) return;
  scrollTo(0, 0);
  page.querySelector("h1").focus({ preventScroll: true });
}

function showMenu(isShown) {
  menu.ariaExpanded = String(nav.classList.toggle("open", isShown));
}

document.addEventListener("click", (event) => {
  showMenu(event.target === menu && !nav.classList.contains("open"));
  // A link to the current hash fires no hashchange event.
  if (event.target.closest("a")?.getAttribute("href") === location.hash) handleRoute();
});
document.querySelector(".skip").onclick = () => document.querySelector(".page.current h1").focus();

let expandedForPrint = [];
addEventListener("beforeprint", () => {
  for (const image of document.querySelectorAll("figure > img")) image.loading = "eager";
  expandedForPrint = [...document.querySelectorAll("details:not([open])")];
  for (const details of expandedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of expandedForPrint) details.open = false;
});

// On a phone, scrolling changes the height and fires resize. Only the width matters here.
let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== width) markWideTables();
  width = innerWidth;
});
document.addEventListener("toggle", markWideTables, { capture: true });

addEventListener("hashchange", handleRoute);
startSearch(document.querySelector("search"));
handleRoute();
