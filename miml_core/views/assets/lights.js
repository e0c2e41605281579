// Pointing at [data-lights] lights the elements of its match or stage with that in their [data-part].

function scrollToLit(root) {
  for (const article of root.querySelectorAll(".article")) {
    const first = article.querySelector(".lit")
    if (first) article.scrollTop = first.offsetTop - 40
  }
}

function light(event) {
  const source = event.target.closest("[data-lights]")
  const scope = event.target.closest(".match, .stage")
  scope?.classList.toggle("pointed", Boolean(source))
  if (!source) return
  // A finger cannot hover, so its first tap on a part only points.
  if (event.pointerType) scope.onlyPointed = event.pointerType === "touch" && !source.matches(".lit")
  for (const part of scope.querySelectorAll("[data-part]"))
    part.classList.toggle("lit", part.dataset.part.split(" ").includes(source.dataset.lights))
  if (!source.closest(".article")) scrollToLit(scope)
}
