// Attributes that this script reacts to:
//   data-copy="ID"        on a button: copies the field with that id
//   data-close            on a button: closes its dialog
//   data-submit-on-change on a field or a form: sends the form when a value changes
//   data-tick-all="NAME"  on a button: ticks its form's boxes of that name, or unticks them if all are ticked
//   data-announce         on what htmx swaps in: its text is read out when it changes
//   data-catches-focus    on what htmx swaps in: takes the focus if the swap removed the element that had it
//   data-zone             on a field: gets the name of the reader's time zone
//   time[data-local]      shown in the reader's zone
// A <dialog> that htmx swaps in is opened. An error that htmx gets as plain text is shown above the page.
// A swap keeps what was typed into the fields that it replaces.

Object.assign(htmx.config, {
  allowEval: false,
  allowScriptTags: false,
  includeIndicatorStyles: false,
  allowNestedOobSwaps: false,
  historyRestoreAsHxRequest: false,
  historyCacheSize: 0,
  refreshOnHistoryMiss: true,
  reportValidityOfForms: true,
  timeout: 60000,
  attributesToSettle: ["class", "width", "height"],
  // Until a swap has settled, its buttons are not wired up and its autofocus is still to come. Any delay lets that
  // take the focus from a field that someone has just entered.
  defaultSettleDelay: 0,
  responseHandling: [
    { code: "204", swap: false },
    { code: "[23]..", swap: true },
    { code: "409|422|424|429", swap: true },
    { code: "...", swap: false, error: true },
  ],
});

function showTrouble(sentence, { passing }) {
  // An open dialog covers the page, so it has a place of its own.
  const place = document.querySelector("dialog[open] .trouble") ?? document.querySelector(".trouble");
  place.textContent = sentence || document.body.dataset.noAnswer;
  place.toggleAttribute("data-passing", passing);
  place.hidden = false;
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isSentence = detail.xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  if (detail.xhr.status < 400) {
    // A poll that succeeds clears only the trouble that a poll could have met.
    const wasPoll = detail.requestConfig.verb === "get";
    document.querySelectorAll(wasPoll ? ".trouble[data-passing]" : ".trouble").forEach((place) => (place.hidden = true));
  } else if (isSentence || !detail.shouldSwap) {
    detail.shouldSwap = false;
    showTrouble(isSentence ? detail.xhr.responseText : "", { passing: !isSentence });
  }
});
for (const event of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(event, () => showTrouble("", { passing: true }));
}

// If its request brought no new card, a choice that sends itself goes back to what the page was told.
document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.isConnected && target.matches("#card form[hx-trigger=change]")) target.reset();
});

// A box that sends itself is left out: it must show what the server holds.
const FIELDS = ":is(input, textarea, select)[name]:not([type=hidden], [hx-trigger=change] *)";
const isBox = (field) => field.type === "checkbox" || field.type === "radio";

// Whether the reply cannot hold what the field does: it was typed but not sent, or is a password, which never returns.
function isUnknownToReply(field, { elt, verb, formData }) {
  if (field.type === "password") return field.value !== "";
  if (verb === "post" && field.form?.contains(elt)) {
    const sent = formData.getAll(field.name).map((value) => value.replaceAll("\r\n", "\n"));
    return isBox(field) ? field.checked !== sent.includes(field.value) : field.value !== (sent[0] ?? "");
  }
  if (field.options) return [...field.options].some((option) => option.selected !== option.defaultSelected);
  return isBox(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

function replacementOf(field) {
  const namesakes = field.isConnected ? [] : [...document.getElementsByName(field.name)];
  return namesakes.find((other) => other.type === field.type && (!isBox(field) || other.value === field.value));
}

let typed = [], typingIn;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const fields = [...detail.target.querySelectorAll(FIELDS)];
  typed = fields.filter((field) => isUnknownToReply(field, detail.requestConfig));
  typingIn = fields.find((field) => field === document.activeElement);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const field of new Set([...typed, typingIn])) {
    const replacement = field && replacementOf(field);
    if (!replacement) continue;
    if (typed.includes(field)) Object.assign(replacement, { value: field.value, checked: field.checked });
    if (field.closest("details")?.open) replacement.closest("details")?.setAttribute("open", "");
    if (field === typingIn) {
      document.querySelectorAll("[autofocus]").forEach((other) => other.removeAttribute("autofocus"));
      replacement.focus({ preventScroll: true });
      if (field.selectionStart != null) replacement.setSelectionRange(field.selectionStart, field.selectionEnd);
    }
  }
  typed = [];
  typingIn = undefined;
});

htmx.onLoad((root) => {
  document.querySelector("#dialog > dialog:not([open])")?.showModal();
  for (const field of root.querySelectorAll("[data-zone]")) field.value = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.title = new Date(time.dateTime).toLocaleString(document.documentElement.lang, {
      dateStyle: "medium",
      timeStyle: "medium",
      hourCycle: "h23",
    });
    if ("local" in time.dataset) time.textContent = time.title;
  }
});

// A live region is read out only if it was on the page before its text changed, so it lies outside all swaps.
const news = () => [...document.querySelectorAll("[data-announce]")].map((part) => part.innerText).join(". ");
let announced, lastFocused;
document.addEventListener("DOMContentLoaded", () => (announced = news()));
document.addEventListener("focusin", ({ target }) => (lastFocused = target));
document.addEventListener("htmx:afterSwap", () => {
  if (news() !== announced) document.getElementById("announcer").textContent = announced = news();
  if (document.activeElement === document.body && lastFocused && !lastFocused.isConnected) {
    document.querySelector("[data-catches-focus]")?.focus({ preventScroll: true });
  }
});

// A long dialog keeps its scroll position, so the field that a save was refused for may lie out of view.
document.addEventListener("htmx:afterSettle", ({ detail }) => {
  if (detail.xhr?.status >= 400) document.querySelector("dialog[open] [aria-invalid]")?.focus();
});

document.addEventListener("close", ({ target }) => target.closest("#dialog > dialog")?.remove(), true);

// The clipboard API is missing over plain http, which is common on an intranet.
async function copy(field) {
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    field.select();
    return document.execCommand("copy");
  }
}

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.querySelector("summary").contains(target)) menu.open = false;
  }
  target.closest("[data-close]")?.closest("dialog").close();
  if (target.dataset.tickAll) {
    const boxes = [...target.form.querySelectorAll(`[name="${target.dataset.tickAll}"]`)];
    const tick = !boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = tick;
  }
  const button = target.closest("[data-copy]");
  if (button) {
    const copied = await copy(document.getElementById(button.dataset.copy));
    button.textContent = copied ? button.dataset.done : button.dataset.failed;
  }
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector("details.menu[open]");
  if (key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-submit-on-change]")) target.form.requestSubmit();
});

// The server carries out a repeat only once, but the browser would drop the first reply, which may show a new token.
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  if (event.timeStamp - sentAt.get(event.target) < 2000) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});
