// Labels one bag after another. The next bag is shown at once, from those that the server sent
// ahead. Actions are sent again and again until the server says that it has them.

const KEYS = "1234567890"
const ALL_SHOWN_UP_TO = 16
const FRAME = `<div class="desk" tabindex="-1">
  <div class="bag"></div>
  <div class="stack">
    <h4 class="ask"></h4><div class="ticks"></div>
    <input list="desk-labels" maxlength="60" aria-label="Add a label"><datalist id="desk-labels"></datalist>
    <div class="actions">
      <button class="accept"><kbd>Enter</kbd> <span></span></button>
      <button class="skip"><kbd>S</kbd> Skip</button><button class="undo"><kbd>U</kbd> Undo</button>
    </div>
    <small class="count" aria-live="polite"></small>
  </div>
  <div class="known"></div>
  <div class="others"><h4>Its nearest unlabelled bags
    <small>Click those that should get the same labels.</small> <button class="all">All</button></h4>
    <div class="grid"></div></div></div>`

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

class Desk {
  constructor(root) {
    root.innerHTML = FRAME
    this.frame = root.firstChild
    this.pending = []
    const clicks = { accept: this.accept, skip: this.skip, undo: this.undo, all: this.tickAll }
    for (const [name, act] of Object.entries(clicks)) this.part(name).onclick = act.bind(this)
    this.frame.querySelector("input").onkeydown = event => event.key === "Enter" && this.add(event.target)
    const onKey = event =>
      this.frame.isConnected ? this.press(event) : document.removeEventListener("keydown", onKey)
    document.addEventListener("keydown", onKey)
  }

  part(name) {
    return this.frame.querySelector(`.${name}`)
  }

  show(data, send) {
    const before = this.data
    Object.assign(this, { data, send })
    const wasHeard = data.heard.includes(this.pending[0]?.id)
    this.pending = this.pending.filter(action => !data.heard.includes(action.id))
    if (wasHeard) this.repeat()
    if (String(data.start) !== String(before?.start)) {
      this.card = null
      this.frame.focus({ preventScroll: true })
    }
    // What is on show never changes under the visitor's hands, except to get its first suggestion.
    const fresh = data.cards.find(card => card.id === this.card?.id)
    if (!this.card) this.next()
    else if (fresh?.chances && !this.card.chances && !this.isTouched) this.open(fresh)
    if (this.adding && !this.pending.length) {
      if (data.labels.length > before.labels.length) this.ticks.add(data.labels.length - 1)
      this.adding = false
    }
    this.draw()
  }

  next() {
    const done = new Set(this.pending.flatMap(action => action.bags ?? action.skip ?? []))
    this.open(this.data.cards.find(card => !done.has(card.id)))
  }

  open(card) {
    Object.assign(this, { card, ticks: new Set(card?.ticks), also: new Set(), isTouched: false })
    this.part("bag").innerHTML = card?.face ?? ""
    this.part("known").innerHTML = card?.known ? `<h4>Its nearest labelled bags</h4>${card.known}` : ""
    const done = new Set(this.pending.flatMap(action => action.bags ?? []))
    const near = card?.near.filter(({ id }) => !done.has(id)) ?? []
    this.part("others").hidden = !near.length
    this.part("others .grid").style.setProperty("--least", `${card?.width}px`)
    this.part("others .grid").replaceChildren(...near.map(({ id, face }) => element("button", {
      className: "card", title: `#${id}`, bag: id, innerHTML: face,
      onclick: () => this.toggle(this.also, id),
    })))
  }

  draw() {
    const { card, data: { labels, count, end, canUndo } } = this
    const chance = label => card?.chances?.[label]
    const shown = [...labels.keys()].filter(label => labels.length <= ALL_SHOWN_UP_TO
      || label < KEYS.length || this.ticks.has(label) || chance(label) >= 0.2)
    this.part("ask").textContent = !card ? (this.pending.length ? "Saving…" : end)
      : !labels.length ? "Name your first label" : card.chances ? "The model suggests" : "Its labels"
    this.part("ticks").replaceChildren(...shown.filter(() => card).map(label => {
      const button = element(
        "button", { className: "tick", ariaPressed: this.ticks.has(label), onclick: () => this.toggle(this.ticks, label) },
        element("kbd", {}, KEYS[label] ?? ""), element("span", {}, labels[label].title),
        element("small", {}, chance(label) === undefined ? "" : `${Math.round(100 * chance(label))}%`))
      button.style.setProperty("--label", labels[label].color)
      return button
    }))
    this.frame.querySelector("datalist").replaceChildren(...labels.map(({ title }) => new Option(title)))
    this.frame.querySelector("input").placeholder =
      `${shown.length < labels.length ? "Find or add" : "Add"} a label: type it and press Enter`
    for (const tile of this.part("others .grid").children) tile.ariaPressed = this.also.has(tile.bag)
    this.part("accept span").textContent = (this.ticks.size ? "Accept" : "No label")
      + (this.also.size ? ` for ${this.also.size + 1} bags` : "")
    this.part("accept").disabled = !card || !labels.length || this.adding
    this.part("skip").disabled = !card
    this.part("undo").disabled = !canUndo && !this.pending.length
    this.part("count").textContent = `${count}. ${this.pending.length ? "Saving…" : canUndo ? "Saved." : ""}`
  }

  toggle(set, value) {
    if (!set.delete(value)) set.add(value)
    this.isTouched = true
    this.draw()
  }

  tickAll() {
    const all = [...this.part("others .grid").children].map(tile => tile.bag)
    this.also = new Set(this.also.size < all.length ? all : [])
    this.draw()
  }

  act(action, movesOn = true) {
    this.pending.push({ id: Math.random().toString(36).slice(2), ...action })
    if (movesOn) this.next()
    this.draw()
    // One message at a time, since each would make the server start its page again.
    if (this.pending.length === 1) this.repeat()
  }

  repeat() {
    clearTimeout(this.timer)
    if (!this.pending.length || !this.frame.isConnected) return
    this.send(this.pending)
    this.timer = setTimeout(() => this.repeat(), 3000)
  }

  accept() {
    const label = [...this.ticks].flatMap(one => this.data.labels[one]?.name ?? [])
    this.act({ label, bags: [this.card.id, ...this.also] })
  }

  skip() {
    this.act({ skip: this.card.id })
  }

  undo() {
    this.act({ undo: true }, false)
  }

  add(box) {
    const typed = box.value.trim()
    const known = this.data.labels.findIndex(({ title }) => title.toLowerCase() === typed.toLowerCase())
    box.value = ""
    this.frame.focus({ preventScroll: true })
    if (!typed) return
    Object.assign(this, { isTouched: true, adding: known < 0 })
    if (this.adding) return this.act({ add: typed }, false)
    this.ticks.add(known)
    this.draw()
  }

  press(event) {
    const isTaken = event.target.closest("input, textarea, [role=listbox], [role=dialog]")
      || (event.key === "Enter" && event.target.closest("button, a") && !this.frame.contains(event.target))
    if (isTaken || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    const button = { enter: "accept", s: "skip", u: "undo" }[event.key.toLowerCase()]
    const label = KEYS.indexOf(event.key)
    if (button) this.part(button).click()
    else if (this.card && this.data.labels[label]) this.toggle(this.ticks, label)
    else return
    event.preventDefault()
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  root.desk ??= new Desk(root)
  root.desk.show(data, actions => setTriggerValue("pick", JSON.stringify(actions)))
}
