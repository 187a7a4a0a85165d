// What the theme lacks, for a reader on a phone, on paper, or with the site on disk.
function addCodeSwitch() {
  const folds = [...document.querySelectorAll(".cell details.hide")];
  const tools = document.querySelector(".page-tools");
  if (tools && folds.length) {
    const button = document.createElement("button");
    const allOpen = () => folds.every((fold) => fold.open);
    const label = () => (button.textContent = allOpen() ? "Hide all code" : "Show all code");
    button.type = "button";
    button.addEventListener("click", () => {
      const open = !allOpen();
      for (const fold of folds) fold.open = open;
      label();
    });
    for (const fold of folds) fold.addEventListener("toggle", label);
    label();
    tools.append(button);
  }
}

function fitTables() {
  for (const box of document.querySelectorAll(".scroll")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
  for (const table of document.querySelectorAll(".bd-article table.table")) {
    const headings = [...table.querySelectorAll("thead th")];
    const cells = [...table.querySelectorAll("tbody td")];
    if (headings.length > 2 && cells.some((cell) => cell.textContent.length > 40)) {
      table.classList.add("wordy");
      for (const cell of cells) cell.dataset.heading = headings[cell.cellIndex]?.textContent ?? "";
    }
  }
}

// A browser ignores `download` on a page from disk, and lets it load nothing but scripts.
// So each file has a copy beside it, as a script that calls saveDownload.
function downloadFromDisk(event) {
  const link = event.target.closest("a[download]");
  if (link?.protocol !== "file:" || !link.pathname.includes("/downloads/")) return;
  event.preventDefault();
  document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
}

function saveDownload(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function closeDrawer(event) {
  event.target.closest("dialog a[href^='#']")?.closest("dialog").close();
}

// Sphinx hands the words on in local storage, for one page only. The address serves every result.
function passOnSearchWords(event) {
  const link = event.target.closest("#search-results a");
  const typed = document.querySelector("dialog[open] input[name=q]")?.value;
  const words = typed ?? new URLSearchParams(location.search).get("q");
  if (link && words) link.search = new URLSearchParams({ highlight: words });
}

// Sphinx takes each page of this theme for the search page, and marks nothing unless asked.
// We go to the first mark, putting the whole phrase before a word, and prose before folded code.
function goToSearchWords() {
  const article = document.querySelector(".bd-article");
  if (!article || !searchedFor) return;
  SphinxHighlight.highlightSearchWords();
  if (location.hash) return;
  new MutationObserver((_, observer) => {
    const marks = [...article.querySelectorAll("span.highlighted")];
    const phrase = (mark) => mark.parentElement.textContent.toLowerCase().includes(searchedFor);
    const open = marks.filter((mark) => !mark.closest("details"));
    const mark = open.find(phrase) ?? marks.find(phrase) ?? open[0] ?? marks[0];
    if (!mark) return;
    observer.disconnect();
    mark.closest("details")?.setAttribute("open", "");
    const show = () => mark.scrollIntoView({ block: "center", behavior: "instant" });
    show();
    window.addEventListener("load", show);
  }).observe(article, { childList: true, subtree: true });
}

// In light, and with every dropdown open but the code.
function prepareToPrint() {
  const page = document.documentElement.dataset;
  const theme = page.theme;
  const closed = document.querySelectorAll(".bd-article details:not([open], .hide)");
  page.theme = "light";
  for (const each of closed) each.open = true;
  const restore = () => {
    page.theme = theme;
    for (const each of closed) each.open = false;
  };
  window.addEventListener("afterprint", restore, { once: true });
}

const searchedFor = new URLSearchParams(location.search).get("highlight")?.toLowerCase();
for (const step of [addCodeSwitch, fitTables, goToSearchWords]) {
  document.addEventListener("DOMContentLoaded", step);
}
for (const step of [downloadFromDisk, closeDrawer, passOnSearchWords]) {
  document.addEventListener("click", step, { capture: true });
}
window.addEventListener("beforeprint", prepareToPrint);
