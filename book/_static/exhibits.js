// A download under each table and figure. The file is in the page, so it works from disk.
const SVG = "http://www.w3.org/2000/svg";
const WIDEST_ROW_IN_POINTS = 520;

function bytesAt(address) {
  return Uint8Array.from(atob(address.split(",")[1]), (letter) => letter.charCodeAt(0));
}

// A figure's panels, in rows, as one drawing.
function joinedPanels(figure) {
  const sheet = document.createElementNS(SVG, "svg");
  let [left, top, right, bottom] = [0, 0, 0, 0];
  for (const [at, image] of figure.querySelectorAll(".panels img").entries()) {
    const text = new TextDecoder().decode(bytesAt(image.src));
    const own = text.replace(/(?<=<[^<>]*(?:\sid="|href="#|url\(#))/g, `panel${at}-`);
    const panel = new DOMParser().parseFromString(own, "image/svg+xml").documentElement;
    const [, , width, height] = panel.getAttribute("viewBox").split(" ").map(Number);
    if (left && left + width > WIDEST_ROW_IN_POINTS) [left, top] = [0, bottom];
    setAttributes(panel, { x: left, y: top, width, height });
    sheet.append(panel);
    left += width;
    [right, bottom] = [Math.max(right, left), Math.max(bottom, top + height)];
  }
  const viewBox = `0 0 ${right} ${bottom}`;
  setAttributes(sheet, { width: `${right}pt`, height: `${bottom}pt`, viewBox });
  return new XMLSerializer().serializeToString(sheet);
}

function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function offerExhibits(kind, format) {
  for (const [at, figure] of document.querySelectorAll(`figure.result-${kind}`).entries()) {
    const button = document.createElement("button");
    const name = `${kind}-${at + 1}.${format.toLowerCase()}`;
    Object.assign(button, { type: "button", className: "exhibit-download" });
    button.textContent = `Download ${format}`;
    button.ariaLabel = `Download ${format} of ${kind} ${at + 1}`;
    button.addEventListener("click", () => {
      const { download } = figure.dataset;
      saveDownload(name, download ? bytesAt(download) : joinedPanels(figure));
    });
    figure.append(button);
  }
}

document.addEventListener("DOMContentLoaded", () => {
  offerExhibits("table", "CSV");
  offerExhibits("figure", "SVG");
});
