// Draws the daemon's latest screen, and sends it what is touched or scanned. Words only ever become text.
"use strict";

const PATIENCE_MS = 4000; // the daemon speaks every second
const DOUBLE_TAP_MS = 600;
const SCANNER_MS = 500; // a scanner's keys come closer together than this
const NUMBER_DIGITS = 10;
const OFFLINE = { state: "offline", heading: "offline.heading", texts: ["offline.text"], buttons: [], notices: [] };

const $ = (id) => document.getElementById(id);
let socket, setup, shown, patience, settling;
let isSettled = false;
let digits = "";
let digitAt = -Infinity;

// Sized by the window and not by the page, since zooming shrinks the page and would cancel itself out.
function fitWindow() {
  const sides = [outerWidth, outerHeight].sort((a, b) => a - b);
  document.documentElement.style.setProperty("--scale", Math.max(1, Math.min(sides[0] / 480, sides[1] / 800)));
}

// Fills an element with the words of these keys. Those that a translation lacks are marked as English.
function put(element, keys, values = {}) {
  const known = [keys].flat().filter(Boolean);
  const texts = known.map((key) =>
    setup.words[key].replace(/\{(\w+)\}/g, (blank, name) => values[name] ?? setup.values[key]?.[name] ?? blank),
  );
  if (element.textContent === texts.join(" ")) return; // or a screen reader would repeat it
  const spans = texts.map((text, index) => {
    const span = Object.assign(document.createElement("span"), { textContent: text });
    if (setup.lacking.includes(known[index])) Object.assign(span, { lang: "en", dir: "ltr" });
    return span;
  });
  element.replaceChildren(...spans.flatMap((span, index) => (index ? [" ", span] : [span])));
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function button(value, onclick) {
  return Object.assign(document.createElement("button"), { type: "button", value, onclick });
}

function configure(message) {
  setup = message;
  shown = undefined;
  document.documentElement.lang = setup.words.language;
  document.documentElement.dir = setup.words.direction;
  document.title = setup.words["page.title"];
  const labels = {
    title: "page.title",
    newcomer: "page.newcomer",
    "more-time": "page.more_time",
    staff: "page.staff",
    "progress-label": "listening.progress",
    "level-label": "listening.level",
  };
  for (const [id, key] of Object.entries(labels)) put($(id), key);
  const keys = [..."1234567890⌫"].map((key) => Object.assign(button(key, () => type(key)), { textContent: key }));
  keys.at(-1).ariaLabel = setup.words["number.delete"];
  $("keypad").replaceChildren(...keys);
}

function fill(bar, share) {
  const percent = Math.round(100 * Math.min(share ?? 0, 1));
  bar.ariaValueNow = percent;
  bar.firstElementChild.style.width = `${percent}%`;
}

// A new screen puts other buttons in the same places, so a double tap must not press two of them.
function enter(screen) {
  Object.assign(document.body.dataset, { state: screen.state, phase: screen.phase ?? "" });
  for (const icon of document.querySelectorAll("[data-for]")) {
    icon.classList.toggle("shown", icon.dataset.for.split(" ").includes(screen.state));
  }
  const buttons = screen.buttons.map(([command]) => button(command, () => act(command)));
  buttons.forEach((each, index) => put(each, screen.buttons[index][1]));
  $("buttons").replaceChildren(...buttons);
  const settle = (state) => {
    isSettled = state;
    for (const each of [...buttons, $("newcomer")]) each.ariaDisabled = String(!state);
  };
  settle(false);
  clearTimeout(settling);
  settling = setTimeout(settle, DOUBLE_TAP_MS, true);
  if (performance.now() - digitAt > SCANNER_MS || shown?.state === "number") setDigits("");
}

function draw(screen) {
  if (screen.state !== shown?.state) enter(screen);
  shown = screen;
  put($("heading"), screen.heading);
  put($("text"), screen.texts);
  put($("aside"), screen.aside, screen.place);
  put($("sentence"), screen.sentence);
  put($("code-label"), screen.ticket);
  setText($("code"), screen.code ?? "");
  put($("notices"), screen.notices);
  put($("countdown"), screen.remaining_s && "page.countdown", { seconds: screen.remaining_s });
  if (!screen.remaining_s || !$("warning").textContent) setText($("warning"), $("countdown").textContent);

  fill($("progress"), screen.progress);
  fill($("level"), screen.level);
  $("halo").style.scale = 1 + 0.25 * (screen.level ?? 0);

  const visible = {
    sentence: screen.sentence,
    ticket: screen.ticket,
    meters: screen.has_meters,
    keypad: screen.state === "number",
    digits: screen.state === "number",
    title: !screen.remaining_s,
    countdown: screen.remaining_s,
    "more-time": screen.remaining_s,
    newcomer: screen.is_begun,
    staff: setup.has_staff_page && ["idle", "away"].includes(screen.state),
  };
  for (const [id, isVisible] of Object.entries(visible)) $(id).hidden = !isVisible;
}

function send(command) {
  if (socket.readyState === WebSocket.OPEN) socket.send(command);
}

function act(command) {
  if (command && isSettled) send(command);
}

function setDigits(typed) {
  digits = typed;
  setText($("digits"), digits.padEnd(NUMBER_DIGITS, "·").replace(/^.{5}/, "$& "));
}

// A whole number is sent at once, so a scanner need not end with Enter.
function type(key) {
  const isStale = shown.state !== "number" && performance.now() - digitAt > SCANNER_MS;
  setDigits(key === "⌫" ? digits.slice(0, -1) : (isStale ? "" : digits) + key);
  digitAt = performance.now();
  if (digits.length === NUMBER_DIGITS) {
    send(`number ${digits}`);
    setDigits("");
  } else if (shown.state === "number") {
    send("stay");
  }
}

// A scanner acts as a keyboard. The key's place is read, so that the keyboard's layout does not matter.
function onKey(event) {
  if (!shown || event.ctrlKey || event.altKey || event.metaKey) return;
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1] ?? /^\d$/.exec(event.key)?.[0];
  if (digit || (event.key === "Backspace" && shown.state === "number")) {
    type(digit ?? "⌫");
  } else if (["Enter", " ", "Tab"].includes(event.key) && performance.now() - digitAt < SCANNER_MS) {
    if (!event.target.closest("#keypad")) event.preventDefault();
  } else if (event.key === "Tab") {
    send("stay");
  } else if (["Enter", " "].includes(event.key) && (event.repeat || !event.target.closest("button, a"))) {
    event.preventDefault();
    if (!event.repeat) act(shown.default);
  }
}

// A result must not stay on show when nothing is left to clear it.
function goOffline() {
  if (setup) draw(OFFLINE);
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.words) configure(message);
    else draw(message);
    clearTimeout(patience);
    patience = setTimeout(goOffline, PATIENCE_MS);
  };
  socket.onclose = () => {
    goOffline();
    setTimeout(connect, 1000);
  };
}

$("newcomer").addEventListener("click", () => act("start"));
$("more-time").addEventListener("click", () => send("stay"));
document.addEventListener("keydown", onKey);
document.addEventListener("contextmenu", (event) => event.preventDefault());
addEventListener("resize", fitWindow);
fitWindow();
connect();
