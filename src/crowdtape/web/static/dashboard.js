// Keeps the page current in place, and works the time control and the theme.
"use strict";

const SECONDS_BETWEEN_POLLS = 3;
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

// Changes `old` to match `fresh` node by node, so that scroll, focus and typing survive.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches(".chart")) return void (old.dataset.figure = fresh.dataset.figure);
  if (old.matches("form") && old.contains(document.activeElement)) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const olds = [...old.childNodes], news = [...fresh.childNodes];
  news.forEach((child, index) => (olds[index] ? morph(olds[index], child) : old.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
}

async function refresh() {
  const page = document.getElementById("page");
  const headers = { "If-None-Match": page.dataset.etag, Prefer: "wait=0" };
  const reply = await fetch(location.href, { headers, cache: "no-store" }).catch(() => null);
  const isPage = reply?.ok || reply?.status === 400; // Its panels then say what is wrong.
  document.getElementById("offline").hidden = isPage || reply?.status === 304;
  if (!isPage) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  showLocalTimes(fresh);
  morph(page, fresh.getElementById("page"));
  drawCharts();
  setClock();
}

async function poll() {
  if (!document.hidden) await refresh().catch(console.error);
  setTimeout(poll, SECONDS_BETWEEN_POLLS * 1000);
}

function goTo(moment) {
  const url = new URL(location.href);
  url.searchParams.set("as_of", moment.toISOString().slice(0, 16) + "Z");
  url.searchParams.delete("offset");
  location.assign(url);
}

const shownMoment = () => new Date(document.getElementById("page").dataset.moment);

// The clock follows the page, unless the reader is setting it.
function setClock() {
  const input = document.getElementById("as_of"), at = shownMoment();
  const local = new Date(at - at.getTimezoneOffset() * 60e3).toISOString().slice(0, 16);
  if (input !== document.activeElement) input.defaultValue = local;
}

function workClock() {
  const clock = document.getElementById("clock"), input = clock.querySelector("input");
  setClock();
  clock.onsubmit = (event) => {
    event.preventDefault();
    const days = Number(event.submitter?.value);
    goTo(days ? new Date(+shownMoment() + days * 86400e3) : new Date(input.value));
  };
}

// A form with data-post sends its fields as JSON, and the page then shows the result.
addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.post) return;
  event.preventDefault();
  const reply = await fetch(form.dataset.post, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(Object.fromEntries(new FormData(form))),
  });
  if (reply.ok) return location.reload();
  const { detail } = await reply.json();
  form.querySelector("output").textContent = detail[0]?.msg ?? detail;
});

addEventListener("DOMContentLoaded", () => {
  workClock();
  document.getElementById("theme").onclick = () => {
    const dark = matchMedia("(prefers-color-scheme: dark)").matches;
    const now = root.dataset.theme ?? (dark ? "dark" : "light");
    localStorage.theme = root.dataset.theme = now === "dark" ? "light" : "dark";
  };
  setTimeout(poll, SECONDS_BETWEEN_POLLS * 1000);
});
