// Brings a saved web page to life: pictures, sounds, charts, and clicks on neighbors.

window.mimlAttachments = JSON.parse(document.getElementById("sounds").textContent)

const pictures = {}
for (const first of document.querySelectorAll("[data-picture]"))
  pictures[first.dataset.picture] = first.getAttribute("src") ?? first.getAttribute("href")
for (const other of document.querySelectorAll("[data-same]"))
  other.setAttribute(other.tagName === "IMG" ? "src" : "href", pictures[other.dataset.same])

const AXIS = { gridcolor: "#e3e7eb", automargin: true }
const TEMPLATE = { layout: { font: { color: "#1b2530", family: "sans-serif" }, xaxis: AXIS, yaxis: AXIS } }
const CONFIG = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] }
for (const frame of document.querySelectorAll(".chart")) {
  const layouts = JSON.parse(frame.firstChild.textContent)
  const plot = frame.appendChild(document.createElement("div"))
  let width
  new ResizeObserver(() => {
    if (width === (width = frame.clientWidth)) return
    const { data, layout } = structuredClone(layouts[width < 620 ? "narrow" : "wide"])
    Plotly.react(plot, data, { ...layout, width, template: TEMPLATE }, CONFIG)
  }).observe(frame)
}

document.querySelectorAll("[data-atlas]").forEach(async root => {
  const drawing = JSON.parse(root.textContent)
  if (drawing.sheet) {
    const picture = await fetch(window.mimlAttachments[drawing.sheet[2]])
    drawing.sheet[2] = URL.createObjectURL(await picture.blob())
  }
  new Atlas(root).show(drawing, () => {})
})

document.addEventListener("pointerover", light)
document.addEventListener("focusin", light)
document.addEventListener("toggle", event => scrollToLit(event.target), { capture: true })

// On the live page a card opens a bag. Here it opens what was saved of that.
for (const card of document.querySelectorAll("[data-pick]")) {
  const { bag, pair, side } = JSON.parse(card.dataset.pick)
  const query = card.closest(".opens, section")
  const matches = [...query.querySelectorAll("[data-neighbor]")]
  const match = matches.find(one => one.dataset.neighbor === (pair ?? bag) && one.dataset.of === side)
  if (!match && !card.closest("summary")) {
    card.classList.add("inert")
    continue
  }
  card.onclick = event => {
    event.preventDefault()
    const opens = (match ?? card).closest(".opens")
    opens.open = Boolean(match) || !opens.open
    for (const one of match ? matches : []) one.open = one === match
    match?.scrollIntoView({ block: "nearest" })
  }
}
