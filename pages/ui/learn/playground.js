// A drawing whose handles can be dragged, or moved with the arrow keys. The server hears where a
// handle is, one message at a time, and draws everything anew. Only the last message of a move is
// `final`, so a move is one step in the browser's history.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }
const KEYS_REST_MS = 500
const LOST_AFTER_MS = 1000

class Playground {
  constructor(root) {
    this.root = root
    root.onpointerdown = event => this.grab(event)
    root.onpointermove = event => this.grip && this.move(this.pointed(event, this.grip))
    root.onpointerup = root.onpointercancel = () => this.grip && this.release()
    root.onkeydown = event => this.nudge(event)
  }

  show({ html, heard }, send) {
    this.send = send
    if (html !== this.html) {
      const focused = this.root.querySelector(".handle:focus")?.dataset.handle
      this.root.innerHTML = this.html = html
      this.handle(focused)?.focus({ preventScroll: true })
    }
    if (heard === this.sent?.id) {
      const isOver = this.sent.final && this.sent === this.last
      this.sent = null
      isOver ? this.letGo() : this.tell()
    }
    this.follow()
  }

  handle(name) {
    return this.root.querySelector(`[data-handle="${name}"]`)
  }

  placeOf(handle) {
    return handle.dataset.at.split(" ").map(Number)
  }

  pointed(event, [left, top] = [0, 0]) {
    const screen = this.root.querySelector(".plane").getScreenCTM()
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(screen.inverse())
    return [x - left, y - top]
  }

  hold(handle) {
    if (this.held?.name !== handle.dataset.handle) this.finish()
    if (this.held?.name !== handle.dataset.handle || !this.isMoving)
      this.held = { name: handle.dataset.handle, at: this.placeOf(handle) }
  }

  grab(event) {
    const handle = event.target.closest(".handle")
    if (!handle || event.button) return
    event.preventDefault()
    handle.focus({ preventScroll: true, focusVisible: false })
    this.finish()
    this.hold(handle)
    this.grip = this.pointed(event, this.held.at)
    this.root.setPointerCapture(event.pointerId)
  }

  release() {
    this.grip = null
    this.finish()
  }

  nudge(event) {
    const handle = event.target.closest(".handle")
    if (!handle || !ARROWS[event.key]) return
    event.preventDefault()
    this.hold(handle)
    // Once the server has answered, its place counts: it may have held the handle at an edge.
    if (!this.sent) this.held.at = this.placeOf(handle)
    const step = handle.dataset.step * (event.shiftKey ? 4 : 1)
    this.move(this.held.at.map((at, axis) => at + step * ARROWS[event.key][axis]))
    clearTimeout(this.rest)
    this.rest = setTimeout(() => this.finish(), KEYS_REST_MS)
  }

  move(at) {
    this.held.at = at
    this.isMoving = true
    this.say(false)
    this.follow()
  }

  finish() {
    clearTimeout(this.rest)
    if (!this.isMoving) return
    this.isMoving = false
    this.say(true)
  }

  say(final) {
    this.last = { ...this.held, final, id: performance.now() + Math.random() }
    if (final || !this.sent || performance.now() - this.sent.id > LOST_AFTER_MS) this.tell()
  }

  tell() {
    if (this.last === this.told) return
    this.sent = this.told = this.last
    this.send(JSON.stringify(this.last))
  }

  // The held handle stays under the pointer while the rest of the drawing catches up.
  follow() {
    const handle = this.held && this.handle(this.held.name)
    if (!handle) return
    const free = handle.dataset.free
    const [x, y] = this.placeOf(handle).map((at, axis) =>
      free.includes("xy"[axis]) ? this.held.at[axis] - at : 0)
    handle.style.translate = `${x}px ${y}px`
  }

  letGo() {
    if (this.grip || this.isMoving) return
    this.handle(this.held?.name)?.style.removeProperty("translate")
    this.held = null
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  root.playground ??= new Playground(root)
  root.playground.show(data, message => setTriggerValue("pick", message))
}
