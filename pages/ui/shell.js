// What Streamlit has no setting for. It runs with every page, and sets itself up once.

// Streamlit mounts a changed chart afresh, which leaves it blank while Plotly draws. So a copy of
// the last drawing stays in its place until then.
function keepChartsInView() {
  const drawings = new WeakMap()
  const update = () => {
    for (const frame of document.querySelectorAll("[class*='st-key-chart-']")) {
      // The last chart can linger after the new one, hidden.
      const plot = frame.querySelector(".stElementContainer")?.querySelector(".js-plotly-plot")
      const isDrawn = plot?.querySelector(".main-svg .cartesianlayer > g")
      if (!drawings.has(frame)) drawings.set(frame, {})
      const last = drawings.get(frame)
      if (isDrawn) {
        last.standIn?.remove()
        last.standIn = null
        if (last.plot !== plot) {
          last.plot = plot
          const copy = () => plot.querySelector(".main-svg") && (last.copy = plot.firstChild.cloneNode(true))
          copy()
          plot.on?.("plotly_afterplot", copy)
        }
      } else if (last.copy && !last.standIn) {
        last.standIn = frame.appendChild(document.createElement("div"))
        last.standIn.className = "chart-stand-in"
        const inside = last.standIn.attachShadow({ mode: "closed" })
        inside.innerHTML = "<style>svg { position: absolute } .modebar { display: none }</style>"
        inside.append(last.copy)
      }
    }
  }
  new MutationObserver(update).observe(document.body, { childList: true, subtree: true })
}

// An address without a data set is completed at once. That should be no step in the history, or
// Back would first return to the same view.
function completeAddressesInPlace() {
  window.navigation?.addEventListener("navigate", event => {
    const next = new URL(event.destination.url)
    const isIncomplete = !new URLSearchParams(location.search).has("dataset")
    const staysHere = event.destination.sameDocument && next.pathname === location.pathname
    if (event.navigationType !== "push" || !staysHere || !isIncomplete) return
    event.preventDefault()
    history.replaceState({}, "", next)
  })
}

// A chart's download button would save it in the theme's colors, on no background.
function downloadChartsOnWhite() {
  const ink = "#1b2530"
  const axis = { gridcolor: "#e3e7eb", linecolor: ink, ticks: "", automargin: true }
  const template = { layout: { font: { color: ink, family: "sans-serif" }, xaxis: axis, yaxis: axis } }
  const save = event => {
    const plot = event.target.closest(".modebar-btn[data-title^=Download]")?.closest(".js-plotly-plot")
    if (!plot) return
    event.stopPropagation()
    const { width, height } = plot.querySelector(".main-svg").getBoundingClientRect()
    const layout = { ...plot.layout, template, paper_bgcolor: "white", plot_bgcolor: "white" }
    window.Plotly.downloadImage({ data: plot.data, layout }, { ...plot.layout.meta, width, height })
  }
  document.addEventListener("click", save, { capture: true })
}

// Streamlit's own help needs a label to stand beside, which buttons, tabs and our tables lack.
function explainOnHover(terms) {
  const starts = Object.keys(terms).filter(term => term.endsWith("…"))
  const explain = event => {
    const target = event.target.closest?.("button:not(.card, .tile, .prediction, .tick), [data-term]")
    if (!target || (target.title && !target.explained)) return
    const words = target.querySelector("[data-testid=stMarkdownContainer]") ?? target
    const term = (target.dataset.term || words.textContent).trim().toLowerCase()
    target.title = terms[term] ?? terms[starts.find(one => term.startsWith(one.slice(0, -1)))] ?? ""
    target.explained = true
  }
  for (const type of ["pointerover", "focusin"]) document.addEventListener(type, explain)
}

// Previous and Next lie under their rows, in a container that is named for those.
function showNewRowsFromTheirStart() {
  document.addEventListener("click", event => {
    if (!event.target.closest?.("[class*='-left '], [class*='-right '], .st-key-shuffle")) return
    const name = event.target.closest("[class*='st-key-under-']")?.className.match(/st-key-under-(\S+)/)[1]
    const top = document.querySelector(`.st-key-${name}`)?.getBoundingClientRect().top
    if (top < 70) document.querySelector("[data-testid=stMain]").scrollBy({ top: top - 70 })
  })
}

const NARROW = matchMedia("(max-width: 700px)")

export default function ({ data: { arrivals, narrow, terms }, setTriggerValue }) {
  // The server lays out a chart's panels, so it has to know about phones.
  NARROW.onchange = () =>
    NARROW.matches !== narrow && setTriggerValue("pick", JSON.stringify(NARROW.matches))
  NARROW.onchange()
  if (window.mimlArrivals === undefined) {
    explainOnHover(terms)
    showNewRowsFromTheirStart()
    keepChartsInView()
    completeAddressesInPlace()
    downloadChartsOnWhite()
  } else if (arrivals > window.mimlArrivals) {
    document.querySelector("[data-testid=stMain]")?.scrollTo({ top: 0 })
  }
  window.mimlArrivals = arrivals
}
