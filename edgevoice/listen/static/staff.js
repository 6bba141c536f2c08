// The staff page's keypad and prompts, and its return to the test when nobody touches it.
"use strict";

const find = (id) => document.getElementById(id);
let leaving;

function stay() {
  clearTimeout(leaving);
  leaving = setTimeout(() => find("leave").firstElementChild.click(), 1000 * document.body.dataset.leaveAfterS);
}

stay();
for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, stay);

for (const key of document.querySelectorAll("[data-digit]")) {
  key.onclick = () => (find("pin").value += key.textContent);
}

find("check")?.addEventListener("submit", () => {
  const prompt = (text, after_s) => setTimeout(() => (find("notice").textContent = text), 1000 * after_s);
  const quiet_s = Number(find("check").dataset.quietS);
  prompt("Keep quiet…", 0);
  prompt("Now say “aaah”.", quiet_s);
  prompt("Keep quiet again…", quiet_s + 3.5);
});
