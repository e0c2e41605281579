// Labels one bag after another. The next bag is shown at once, from those that the server sent
// ahead. Actions are sent again and again until the server says that it has them. After one that
// changes what is on show, such as Undo, further keys and clicks wait for the server's answer.

const KEYS = "1234567890"
const ALL_SHOWN_UP_TO = 16
const FRAME = `<div class="desk" tabindex="-1">
  <div class="bag"></div>
  <div class="stack">
    <h4 class="ask"></h4><div class="ticks"></div>
    <input list="desk-labels" maxlength="60" aria-label="Add a label"><datalist id="desk-labels"></datalist>
    <small class="hint">Enter in the empty box accepts. <kbd>Esc</kbd> leaves it, for the other keys.</small>
    <div class="actions">
      <button class="accept"><kbd>Enter</kbd> <span></span></button>
      <button class="skip"><kbd>S</kbd> Skip</button><button class="undo"><kbd>U</kbd> Undo</button>
    </div>
    <small class="count" aria-live="polite"></small>
  </div>
  <div class="known"></div>
  <div class="others"><h4>Its nearest unlabelled bags
    <small>Click those that should get the same labels.</small></h4>
    <div class="grid"></div></div></div>`

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

class Desk {
  pending = []
  gestures = []

  constructor(root) {
    root.innerHTML = FRAME
    this.frame = root.firstChild
    this.box = this.frame.querySelector("input")
    for (const name of ["accept", "skip", "undo"]) this.part(name).onclick = () => this.do(() => this[name]())
    this.box.addEventListener("keydown", event => this.type(event))
    // A clicked button must not keep the focus, or Enter would press it again.
    this.frame.onmousedown = event => {
      if (!event.target.closest("button, [data-sound]")) return
      event.preventDefault()
      this.frame.focus({ preventScroll: true })
    }
    const onKey = event =>
      this.frame.isConnected ? this.press(event) : document.removeEventListener("keydown", onKey)
    document.addEventListener("keydown", onKey)
  }

  keep() {
    sessionStorage[`desk ${this.data.start[0]}`] = JSON.stringify(this.pending)
  }

  part(name) {
    return this.frame.querySelector(`.${name}`)
  }

  show(data, send) {
    const before = this.data
    Object.assign(this, { data, send })
    // What the server has not heard outlasts a reload, and waits while another set is open.
    const isResumed = data.start[0] !== before?.start[0]
    if (isResumed) this.pending = JSON.parse(sessionStorage[`desk ${data.start[0]}`] ?? "[]")
    const wasHeard = data.heard.includes(this.pending[0]?.id)
    this.pending = this.pending.filter(action => !data.heard.includes(action.id))
    this.keep()
    if (wasHeard || isResumed || !this.pending.length) this.repeat()
    if (String(data.start) !== String(before?.start)) {
      this.card = null
      if (document.activeElement !== this.box) (data.labels.length ? this.frame : this.box).focus({ preventScroll: true })
    }
    // What is on show never changes under the visitor's hands, except to get its first suggestion.
    const fresh = data.cards.find(card => card.id === this.card?.id)
    if (!this.card) this.next()
    else if (fresh?.chances && !this.card.chances && !this.isTouched) this.open(fresh)
    if (this.awaited && !this.pending.includes(this.awaited)) {
      const { add } = this.awaited
      this.awaited = null
      // What was typed after a name that is refused counted on that label.
      if (add && !this.tickNamed(add)) this.gestures = []
    }
    while (this.gestures.length && !this.awaited) this.gestures.shift()()
    this.draw()
  }

  do(gesture) {
    if (this.awaited) this.gestures.push(gesture)
    else gesture()
    this.draw()
  }

  next() {
    this.open(this.undecided(this.data.cards)[0])
  }

  undecided(cards = []) {
    return cards.filter(({ id }) => !this.pending.some(action => action.skip === id || action.bags?.includes(id)))
  }

  open(card) {
    Object.assign(this, { card, ticks: new Set(card?.ticks), also: new Set(), isTouched: false })
    this.part("bag").innerHTML = card?.face ?? ""
    this.part("known").innerHTML = card?.known ? `<h4>Its nearest labelled bags</h4>${card.known}` : ""
    const near = this.undecided(card?.near)
    this.part("others").hidden = !near.length
    this.part("others .grid").style.setProperty("--least", `${card?.width}px`)
    this.part("others .grid").replaceChildren(...near.map(({ id, face }) => element("button", {
      className: "card", title: `#${id}`, bag: id, innerHTML: face,
      onclick: () => this.do(() => this.toggle(this.also, id)),
    })))
  }

  draw() {
    const { card, data: { labels, count, end, canUndo, saved } } = this
    const chance = label => card?.chances?.[label]
    const shown = [...labels.keys()].filter(label => labels.length <= ALL_SHOWN_UP_TO
      || label < KEYS.length || this.ticks.has(label) || chance(label) >= 0.2)
    this.part("ask").textContent = !card ? (this.pending.length ? "Saving…" : end)
      : !labels.length ? "Name your first label" : card.ask
    this.part("ticks").replaceChildren(...shown.filter(() => card).map(label => {
      const button = element(
        "button", { className: "tick", ariaPressed: this.ticks.has(label), onclick: () => this.do(() => this.tick(label)) },
        element("kbd", {}, KEYS[label] ?? ""), element("span", {}, labels[label].title),
        element("small", {}, chance(label) === undefined ? "" : `${Math.round(100 * chance(label))}%`))
      button.style.setProperty("--label", labels[label].color)
      return button
    }))
    this.frame.querySelector("datalist").replaceChildren(...labels.map(({ title }) => new Option(title)))
    this.box.placeholder = `${shown.length < labels.length ? "Find or add" : "Add"} a label: type it and press Enter`
    for (const tile of this.part("others .grid").children) tile.ariaPressed = this.also.has(tile.bag)
    this.part("accept span").textContent = (this.ticks.size ? "Accept" : "No label")
      + (this.also.size ? ` for ${this.also.size + 1} bags` : "")
    this.part("accept").disabled = !card || !labels.length
    this.part("skip").disabled = !card
    this.part("undo").disabled = !canUndo && !this.pending.length
    this.part("count").textContent = `${count}. ${this.pending.length ? "Saving…" : saved}`
  }

  toggle(set, value) {
    if (!set.delete(value)) set.add(value)
    this.isTouched = true
  }

  tick(label) {
    if (this.card && this.data.labels[label]) this.toggle(this.ticks, label)
  }

  tickNamed(typed) {
    const plain = name => name.normalize().toLowerCase().split(/\s+/).join(" ")
    const label = this.data.labels.findIndex(({ name, title }) => [name, title].map(plain).includes(plain(typed)))
    if (label >= 0) this.ticks.add(label)
    this.isTouched = true
    return label >= 0
  }

  act(action, isAwaited = false) {
    this.pending.push({ id: Math.random().toString(36).slice(2), ...action })
    this.keep()
    if (isAwaited) this.awaited = this.pending.at(-1)
    // One message at a time, since each would make the server start its page again.
    if (this.pending.length === 1) this.repeat()
  }

  // While the disk refuses decisions, an empty message asks whether it has taken them meanwhile.
  repeat() {
    clearTimeout(this.timer)
    if (this.pending.length) this.send(this.pending)
    if (!this.pending.length && !this.data.isAtRisk) return
    this.timer = setTimeout(() => {
      if (!this.frame.isConnected) return
      if (!this.pending.length) this.send([])
      this.repeat()
    }, 3000)
  }

  accept() {
    if (!this.card || !this.data.labels.length) return
    const label = [...this.ticks].flatMap(one => this.data.labels[one]?.name ?? [])
    this.act({ label, bags: [this.card.id, ...this.also], renames: this.data.renames })
    this.next()
  }

  skip() {
    if (!this.card) return
    this.act({ skip: this.card.id })
    this.next()
  }

  undo() {
    if (this.data.canUndo || this.pending.length) this.act({ undo: true }, true)
  }

  // The box keeps the focus, so that the letters of a next name are no commands.
  type(event) {
    if (event.key === "Escape") this.frame.focus({ preventScroll: true })
    if (event.key !== "Enter" || event.repeat || event.isComposing) return
    const typed = this.box.value.trim()
    this.box.value = ""
    this.do(() => {
      if (!typed) this.accept()
      else if (this.tickNamed(typed)) return
      else if (typed.length === 1 && this.data.labels[KEYS.indexOf(typed)]) this.tick(KEYS.indexOf(typed))
      else this.act({ add: typed }, true)
    })
  }

  press(event) {
    const isTaken = event.target.closest("input, textarea, [role=listbox], [role=dialog]")
      || (event.key === "Enter" && event.target.closest("button, a"))
    if (isTaken || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    const act = { enter: this.accept, s: this.skip, u: this.undo }[event.key.toLowerCase()]
    if (act) this.do(act.bind(this))
    else if (KEYS.includes(event.key)) this.do(() => this.tick(KEYS.indexOf(event.key)))
    else return
    event.preventDefault()
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  root.desk ??= new Desk(root)
  root.desk.show(data, actions => setTriggerValue("pick", JSON.stringify(actions)))
}
