// Shows HTML from the server. A click on [data-pick] stores choices. It needs lights.js.

const CLICKS_COUNT_FOR_MS = 5000

// The server's answer to one click may come after the next, so recent clicks outrank what it drew.
function switchesIn(root) {
  const drawn = JSON.parse(root.querySelector("[data-switches]")?.dataset.switches ?? "null")
  const own = root.switched
  const isAhead = drawn && own?.prefix === drawn.prefix && String(own.off) !== String(drawn.off)
  if (!isAhead || performance.now() > own.until) root.switched = null
  return root.switched ?? drawn
}

function showSwitches(root) {
  const now = switchesIn(root)
  for (const one of root.querySelectorAll("[data-switch]"))
    one.ariaPressed = !now.off.includes(Number(one.dataset.switch))
}

function flip(root, number) {
  const now = switchesIn(root)
  const off = now.off.includes(number) ? now.off.filter(one => one !== number) : [...now.off, number]
  if (off.length === now.count) return null
  root.switched = { ...now, off: off.sort((a, b) => a - b), until: performance.now() + CLICKS_COUNT_FOR_MS }
  showSwitches(root)
  return JSON.stringify({ [now.key]: off.length ? now.prefix + off : null })
}

// What was unfolded stays so, and the keyboard and a scrolled list keep their places.
function redraw(root, html) {
  const all = selector => [...root.querySelectorAll(selector)]
  const name = details => details.firstChild.textContent.split(":")[0]
  const unfolded = all("details[open]").map(name)
  const focused = all(".parts button").indexOf(document.activeElement)
  const scrolled = all(".parts").map(list => list.scrollTop)
  root.innerHTML = root.shown = html
  for (const details of all("details")) details.open ||= unfolded.includes(name(details))
  all(".parts button")[focused]?.focus({ preventScroll: true })
  all(".parts").forEach((list, place) => (list.scrollTop = scrolled[place] ?? 0))
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  const html = new TextDecoder().decode(data)
  if (root.shown !== html) {
    redraw(root, html)
    scrollToLit(root)
    showSwitches(root)
  }
  root.onpointerover = light
  root.addEventListener("focusin", light)
  root.onclick = event => {
    const target = event.target.closest("[data-pick], [data-switch]")
    if (target?.dataset.lights && target.closest(".stage").onlyPointed) return
    const choices = target && (target.dataset.pick ?? flip(root, Number(target.dataset.switch)))
    if (!choices) return
    setTriggerValue("pick", choices)
    if ("top" in target.dataset) root.closest("[data-testid=stMain]")?.scrollTo({ top: 0 })
  }
}
