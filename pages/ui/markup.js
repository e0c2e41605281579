// Shows HTML from the server. A click on [data-pick] stores choices, and pointing at [data-lights]
// lights the elements of its match that have that pair in their [data-part].

function scrollToLit(root) {
  for (const article of root.querySelectorAll(".article")) {
    const first = article.querySelector(".lit")
    if (first) article.scrollTop = first.offsetTop - 40
  }
}

function light(event) {
  const source = event.target.closest("[data-lights]")
  const match = event.target.closest(".match")
  match?.classList.toggle("pointed", Boolean(source))
  if (!source) return
  for (const part of match.querySelectorAll("[data-part]"))
    part.classList.toggle("lit", part.dataset.part.split(" ").includes(source.dataset.lights))
  scrollToLit(match)
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  if (root.shown !== data.html) {
    root.innerHTML = root.shown = data.html
    scrollToLit(root)
  }
  root.onpointerover = light
  root.addEventListener("focusin", light)
  root.onclick = event => {
    const target = event.target.closest("[data-pick]")
    if (!target) return
    setTriggerValue("pick", target.dataset.pick)
    if ("top" in target.dataset) root.closest("[data-testid=stMain]")?.scrollTo({ top: 0 })
  }
}
