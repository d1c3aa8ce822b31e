// Draws each chart from its data-figure, and shows times in the reader's zone.
"use strict";

const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.title = time.textContent;
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}

function drawCharts() {
  for (const element of document.querySelectorAll(".chart")) {
    if (element.drawn === element.dataset.figure) continue;
    element.drawn = element.dataset.figure;
    const { data, layout } = JSON.parse(element.drawn);
    const touch = matchMedia("(pointer: coarse)").matches; // A finger on a chart scrolls the page.
    const kept = { uirevision: element.id, ...(touch && { dragmode: false }) };
    Plotly.react(element, data, { ...layout, ...kept }, { responsive: true, displayModeBar: false });
  }
}

addEventListener("DOMContentLoaded", () => {
  showLocalTimes(document);
  drawCharts();
});
