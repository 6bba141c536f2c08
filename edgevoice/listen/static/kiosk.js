// Draws the daemon's latest view. Words only ever become text, never markup.
"use strict";

const TARGET_S = 3; // a full bar
const SHORTEST_VOWEL_S = 0.3;
const PATIENCE_MS = 4000; // the daemon speaks every second
const DOUBLE_TAP_MS = 600;

const $ = (id) => document.getElementById(id);
let socket, setup, patience, command, settling;

function put(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader would repeat it
}

function word(key) {
  return setup.words[key];
}

function configure(message) {
  setup = message;
  document.documentElement.lang = word("language");
  document.documentElement.dir = word("direction");
  document.title = word("page.title");
  put("title", word("page.title"));
  put("not-a-diagnosis", word("page.not_a_diagnosis"));
  put("privacy", word(setup.keep_days ? "page.audio_kept" : "page.audio_not_kept").replace("{days}", setup.keep_days));
  put("progress-label", word("listening.progress"));
  put("level-label", word("listening.level"));
}

// The keys of the heading and the text.
function wording(state, view) {
  if (state === "listening" && view.sounding_s >= SHORTEST_VOWEL_S) {
    return ["listening.heading", view.sounding_s >= TARGET_S ? "listening.enough" : "listening.keep_going"];
  }
  if (state === "listening" && view.advice) {
    return ["listening.heading_retry", word(`advice.${view.advice}`) ? `advice.${view.advice}` : "advice.other"];
  }
  if (state === "listening" && view.takes) return ["listening.heading_again", "listening.text_again"];
  if (state === "idle" && setup.by_voice) return ["idle.heading", "idle.text_by_voice"];
  if (state === "discreet" && !view.code) return ["discreet.heading", "discreet.text_not_saved"];
  return [`${state}.heading`, `${state}.text`];
}

function draw(view) {
  const state = view.phase === "result" ? (view.decision ?? "discreet") : view.phase;
  const [heading, text] = wording(state, view);
  put("heading", word(heading));
  put("text", word(text));
  for (const icon of document.querySelectorAll("[data-for]")) {
    icon.classList.toggle("shown", icon.dataset.for.split(" ").includes(state));
  }

  $("meters").hidden = !(state === "listening" || (state === "idle" && setup.by_voice));
  $("progress").value = (view.sounding_s ?? 0) / TARGET_S;
  $("level").value = view.level ?? 0;
  $("halo").style.scale = 1 + 0.25 * (view.level ?? 0);

  $("ticket").hidden = view.phase !== "result";
  put("code-label", word(view.code ? "result.code" : "result.not_saved"));
  put("code", view.code ?? "");

  const label = { idle: "idle.start", listening: "listening.stop", result: "result.done" }[view.phase];
  $("action").hidden = !label;
  if (state !== document.body.dataset.state) {
    document.body.dataset.state = state;
    command = view.phase === "idle" ? "start" : "finish";
    // One button starts, stops and clears, so a double tap must not do two of these.
    $("action").ariaDisabled = "true";
    clearTimeout(settling);
    settling = setTimeout(() => ($("action").ariaDisabled = "false"), DOUBLE_TAP_MS);
    put("action", label ? word(label) : "");
  }
}

function act() {
  if (!$("action").hidden && $("action").ariaDisabled === "false") socket.send(command);
}

// A result must not stay on show when nothing is left to clear it.
function goOffline() {
  if (setup) draw({ phase: "offline" });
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

$("action").addEventListener("click", act);
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  if (!event.repeat) act();
});
document.addEventListener("contextmenu", (event) => event.preventDefault());
connect();
