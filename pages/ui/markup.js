// Shows HTML from the server. A click on [data-pick] stores choices. It needs lights.js.

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  const html = new TextDecoder().decode(data)
  if (root.shown !== html) {
    root.innerHTML = root.shown = html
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
