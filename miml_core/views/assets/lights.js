// Pointing at [data-lights] lights the elements of its match that have that pair in their [data-part].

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
