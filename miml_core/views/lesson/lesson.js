// Shows the step that the address names, and turns clicks, drags and keys into a new address.

import { UNIT, handles } from "./drawing.js"
import { folds, learner, measures, metric } from "./learning.js"
import { bags, distances, neighbors, references, scores } from "./neighbors.js"
import { earth, figure, glossary, pictures } from "./results.js"

// The steps that are not here are all in lesson.html.
const DRAWN = { bags, distances, references, neighbors, scores, measures, metric, learner, folds, figure, pictures, earth, glossary }
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }
const ITERATIONS = 10
const MILLISECONDS_AN_ITERATION = 800

const parsed = query => Object.fromEntries(new URLSearchParams(query))

// Changes only what differs, so that the focus stays and what moves can glide.
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || !old.attributes) return old.isEqualNode(fresh) || old.replaceWith(fresh)
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name)
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value)
  const children = [...fresh.childNodes]
  children.forEach((child, place) => (old.childNodes[place] ? morph(old.childNodes[place], child) : old.append(child)))
  while (old.childNodes[children.length]) old.lastChild.remove()
}

// Brings the lesson in `root` to life, and gives the function that draws it again. `data` has the
// landscape's bags, and by step what the library computes for it, or null until that is there.
export function startLesson(root, data, firstStep = "picture") {
  const all = selector => [...root.querySelectorAll(selector)]
  const [play, scene] = all(".play-learning, .scene")
  // What a gesture has changed so far. It goes into the address when the gesture ends.
  let draft = {}
  let now, dragged, player

  const choices = () => ({ ...parsed(location.search), ...draft })

  // Sets the controls, which hold their values within bounds, and reads all choices off them.
  function read() {
    now = choices()
    if (!all("header > div").some(one => one.dataset.steps === now.step)) now.step = firstStep
    for (const input of all("[data-usual]")) {
      input.value = now[input.name] || input.dataset.usual
      input.value ||= input.dataset.usual
      now[input.name] = input.parentNode.dataset.value = input.value
    }
  }

  // In the lab, Back and Next lead through the exercises.
  function showWay() {
    const isInLab = all(".exercises > *").some(one => one.dataset.placeOf === now.exercise)
    const tags = [now.step, isInLab ? `lab-${now.exercise}` : "no-lab", `${now.step}-${now.toy_kind}`]
    for (const one of all("[data-steps]"))
      one.toggleAttribute("hidden", !one.dataset.steps.split(" ").some(tag => tags.includes(tag)))
    const way = all(isInLab ? ".exercises > *" : "nav [data-place-of]")
    const place = way.findIndex(one => one.dataset.placeOf === (isInLab ? now.exercise : now.step))
    for (const one of all("[data-place-of]")) one.ariaCurrent = one === way[place] ? "step" : null
    for (const one of all("[data-by]")) {
      const target = way[place + Number(one.dataset.by)]
      one.disabled = !target
      one.dataset.set = target?.dataset.set
    }
  }

  function draw(changes) {
    Object.assign(draft, changes)
    read()
    showWay()
    if (root.dataset.step !== now.step) scene.innerHTML = ""
    root.dataset.step = now.step
    play.textContent = player ? "Pause" : "▶ Play"
    handles.clear()
    const fresh = scene.cloneNode()
    const part = data[now.step]
    fresh.innerHTML = part === null ? "Waiting for this step's results…" : DRAWN[now.step]?.(now, part ?? data.landscape) ?? ""
    morph(scene, fresh)
  }

  function commit(changes) {
    pause()
    draw(changes)
    const query = `?${new URLSearchParams(Object.entries(choices()).filter(([, value]) => value !== ""))}`
    if (query !== location.search) history.pushState({}, "", query)
    draft = {}
    dispatchEvent(new PopStateEvent("popstate")) // The dashboard around the lesson listens to it.
  }

  function pause() {
    player = clearInterval(player)
  }

  play.onclick = () => {
    if (player) return commit()
    const advance = () => (now.toy_round < ITERATIONS ? draw({ toy_round: +now.toy_round + 1 }) : commit())
    player = setInterval(advance, MILLISECONDS_AN_ITERATION)
    draw({ toy_round: now.toy_round % ITERATIONS })
  }

  // A button's [data-set] is a query to add to the address. With "fresh", the toys go back first.
  root.onclick = ({ target }) => {
    const source = target.closest("[data-set]")
    if (!source) return
    const { fresh, ...changes } = parsed(source.dataset.set)
    for (const key in choices()) if (fresh !== undefined && key.startsWith("toy_")) changes[key] ??= ""
    commit(changes)
    if (!source.checkVisibility() || source.disabled) all("header")[0].focus()
  }
  root.oninput = ({ target }) => {
    pause()
    draw({ [target.name]: target.value })
  }
  root.onchange = ({ target }) => commit(target.name === "toy_bags" && { toy_draws: "" })

  function pointedAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(all(".space")[0].getScreenCTM().inverse())
    return [x / UNIT, -y / UNIT]
  }

  // A press beside the handles brings the first of them there, so that nothing has to be dragged.
  scene.onpointerdown = event => {
    if (!handles.size || !event.target.closest(".plane")) return
    const held = event.target.closest("[data-handle]")
    const title = (held ?? all("[data-handle]")[0]).dataset.handle
    dragged = [title, pointedAt(event).map((at, axis) => (held ? handles.get(title).at[axis] - at : 0))]
    scene.setPointerCapture(event.pointerId)
    if (!held) scene.onpointermove(event)
  }
  scene.onpointermove = event =>
    dragged && draw(handles.get(dragged[0]).move(pointedAt(event).map((at, axis) => at + dragged[1][axis])))
  scene.onpointerup = scene.onpointercancel = () => {
    if (dragged) commit()
    dragged = null
  }
  scene.onkeydown = event => {
    const [held, way] = [handles.get(event.target.dataset.handle), ARROWS[event.key]]
    if (!held || !way) return
    event.preventDefault()
    draw(held.move(held.at.map((at, axis) => at + way[axis] * held.step * (event.shiftKey ? 4 : 1))))
  }
  scene.onkeyup = () => Object.keys(draft).length && commit()
  for (const type of ["pointerover", "focusin"]) scene.addEventListener(type, light)
  window.onpopstate = () => draw()
  draw()
  return draw
}
