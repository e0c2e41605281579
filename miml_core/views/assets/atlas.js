// Bags on a grid that can be moved and zoomed. Where cells would be too small to read, one bag
// stands for a block of them. Bags go by their place in the arrays of `data`.

const LEAST_WIDTH = { picture: 34, text: 120 }
const MOST_WIDTH = { picture: 150, text: 260 }
const DRAG_PIXELS = 5
const PIN_PIXELS = 17
const FRAME = `<div class="atlas" tabindex="0" role="group" aria-label="Atlas of the bags">
  <div class="tiles"></div><div class="pins"></div>
  <div class="zoom"><button aria-label="Zoom in">+</button><button aria-label="Zoom out">−</button>
  <button aria-label="Show all">⤢</button></div></div>`

class Atlas {
  constructor(root) {
    root.innerHTML = FRAME
    this.frame = root.firstChild
    this.tiles = new Map()
    this.zoom = 1
    this.center = [0.5, 0.5]
    this.listen()
    new ResizeObserver(() => this.draw()).observe(this.frame)
  }

  show(data, pick) {
    const before = this.data
    const differs = key => String(data[key]) !== String(before?.[key])
    Object.assign(this, { data, pick, kind: data.sheet ? "picture" : "text" })
    if (differs("ids") || differs("grid")) {
      this.tiles.forEach(tile => tile.remove())
      this.tiles.clear()
      // Opening a bag ends this atlas, and coming back should find it as it was left.
      const left = window.mimlAtlasView
      const isSame = left?.grid === String(data.grid) && left.first === data.ids[0]
      Object.assign(this, isSame ? { zoom: left.zoom, center: left.center } : { zoom: 1 })
    }
    if (data.sheet) this.frame.style.setProperty("--sheet", `url(${data.sheet[2]})`)
    this.found = data.found && new Set(data.found)
    this.marked = new Set([...data.references, ...data.citers])
    const rank = bag => bag === data.selected ? 3 : this.found?.has(bag) ? 2 : +this.marked.has(bag)
    // The same bags stand for their blocks in every layout, so the eye can follow them.
    const shuffled = bag => Math.imul(bag + 1, 2654435761) >>> 0
    this.order = [...data.ids.keys()].sort((a, b) => rank(b) - rank(a) || shuffled(a) - shuffled(b))
    const sought = differs("found") && data.found?.length ? data.found
      : data.selected !== null && (differs("selected") || differs("cells")) ? [data.selected] : []
    if (sought.length && !sought.some(bag => this.isInView(bag)))
      this.center = data.cells[sought[0]].map((at, axis) => (at + 0.5) / data.grid[axis])
    this.draw(before && differs("cells"))
  }

  // The size of a cell and the place of the grid's corner, in pixels.
  geometry() {
    const [columns, rows, ratio] = this.data.grid
    const view = [this.frame.clientWidth, this.frame.clientHeight]
    const fitting = Math.min(view[0] / columns, view[1] / rows * ratio, MOST_WIDTH[this.kind]) || 1
    this.zoom = Math.max(1, Math.min(this.zoom, MOST_WIDTH[this.kind] / fitting))
    const cell = [fitting * this.zoom, fitting * this.zoom / ratio]
    const whole = [cell[0] * columns, cell[1] * rows]
    this.center = this.center.map((at, axis) => {
      const half = Math.min(0.5, view[axis] / 2 / whole[axis])
      return Math.max(half, Math.min(1 - half, at))
    })
    const corner = view.map((length, axis) => length / 2 - this.center[axis] * whole[axis])
    return { view, cell, whole, corner }
  }

  place(bag, { cell, corner } = this.geometry()) {
    return this.data.cells[bag].map((at, axis) => corner[axis] + (at + 0.5) * cell[axis])
  }

  isInView(bag) {
    const geometry = this.geometry()
    return this.place(bag, geometry).every((at, axis) => at > 0 && at < geometry.view[axis])
  }

  draw(regroups = false) {
    if (!this.data || !this.frame.clientWidth) return
    const { view, cell, corner } = this.geometry()
    const [columns, rows] = this.data.grid
    const { zoom, center } = this
    window.mimlAtlasView = { zoom, center, grid: String(this.data.grid), first: this.data.ids[0] }
    // Blocks divide the grid evenly, so that none hangs over its edge.
    const step = Math.ceil(Math.min(LEAST_WIDTH[this.kind], view[0] / 3.5) / cell[0])
    const counts = [columns, rows].map(length => Math.max(1, Math.floor(length / step)))
    const size = counts.map((count, axis) => cell[axis] * this.data.grid[axis] / count)
    const cornerOf = bag => this.data.cells[bag].map((at, axis) =>
      corner[axis] + size[axis] * Math.floor((at + 0.5) * counts[axis] / this.data.grid[axis]))
    const taken = new Set()
    const shown = new Map()
    for (const bag of this.order) {
      const at = cornerOf(bag)
      if (taken.has(String(at)) || at.some((x, axis) => x < -size[axis] || x > view[axis])) continue
      taken.add(String(at))
      shown.set(bag, at)
    }
    this.frame.classList.toggle("regroups", regroups)
    this.frame.style.setProperty("--width", `${size[0]}px`)
    this.frame.style.setProperty("--height", `${size[1]}px`)
    for (const [bag, tile] of this.tiles) if (!shown.has(bag)) this.tiles.delete(bag) && tile.remove()
    for (const [bag, at] of shown) this.update(this.tiles.get(bag) ?? this.create(bag), bag, at)
    this.drawPins(cornerOf, size)
  }

  create(bag) {
    const { ids, texts, labels, sheet } = this.data
    const tile = this.frame.firstElementChild.appendChild(document.createElement("button"))
    tile.appendChild(document.createElement("span")).textContent = texts[bag]
    tile.title = [...new Set([`#${ids[bag]}`, texts[bag], labels[bag]])].filter(Boolean).join("\n")
    Object.assign(tile.dataset, { bag, id: ids[bag] })
    if (sheet) {
      const share = (index, count) => `${100 * index / Math.max(1, count - 1)}%`
      tile.style.backgroundSize = `${100 * sheet[0]}% ${100 * sheet[1]}%`
      tile.style.backgroundPosition =
        `${share(bag % sheet[0], sheet[0])} ${share(Math.floor(bag / sheet[0]), sheet[1])}`
    }
    this.tiles.set(bag, tile)
    return tile
  }

  update(tile, bag, [x, y]) {
    const { selected, references, citers, classes, colors } = this.data
    const stands = this.found?.has(bag) || bag === selected || this.marked.has(bag)
    const looks = {
      selected: bag === selected,
      reference: references.includes(bag),
      citer: citers.includes(bag),
      dimmed: (this.found || selected !== null) && !stands,
    }
    tile.className = ["tile", this.kind, ...Object.keys(looks).filter(look => looks[look])].join(" ")
    tile.style.setProperty("--label", colors[classes[bag]] ?? "transparent")
    tile.style.translate = `${x}px ${y}px`
  }

  // At the foot of each block, a pin for its references and one for its citers, counted if several;
  // and one that counts the bags found there, if its tile hides any.
  drawPins(cornerOf, [width, height]) {
    const pins = Object.entries({ reference: this.data.references, citer: this.data.citers, found: this.data.found ?? [] })
      .flatMap(([look, bags], slot) => {
        const counts = new Map()
        for (const at of bags.map(cornerOf)) counts.set(String(at), (counts.get(String(at)) ?? 0) + 1)
        return [...counts].filter(([, count]) => count > 1 || look !== "found").map(([at, count]) => {
          const [left, top] = at.split(",").map(Number)
          const place = `left:${left + width - PIN_PIXELS * (slot + 1)}px;top:${top + height - PIN_PIXELS}px`
          return `<i class="pin ${look}" style="${place}">${count > 1 ? count : ""}</i>`
        })
      })
    this.frame.querySelector(".pins").innerHTML = pins.join("")
  }

  move(pixels) {
    const { whole } = this.geometry()
    this.center = this.center.map((at, axis) => at - pixels[axis] / whole[axis])
    this.draw()
  }

  // What is at `anchor`, in pixels, stays there.
  zoomBy(factor, anchor) {
    const { view, whole, corner } = this.geometry()
    anchor ??= this.data.selected !== null && this.isInView(this.data.selected)
      ? this.place(this.data.selected) : view.map(length => length / 2)
    this.zoom *= factor
    const after = this.geometry().whole
    this.center = anchor.map(
      (at, axis) => (at - corner[axis]) / whole[axis] + (view[axis] / 2 - at) / after[axis])
    this.draw()
  }

  listen() {
    const { frame } = this
    const buttons = frame.querySelectorAll(".zoom button")
    ;[1.6, 1 / 1.6, 0].forEach((factor, at) => (buttons[at].onclick = () => this.zoomBy(factor)))
    frame.addEventListener("wheel", event => {
      // A bare wheel scrolls the page. A pinch arrives as a wheel with Ctrl.
      if (!event.ctrlKey && !event.metaKey) return
      event.preventDefault()
      const box = frame.getBoundingClientRect()
      const turn = Math.max(-30, Math.min(30, event.deltaY))
      this.zoomBy(Math.exp(-turn / 100), [event.clientX - box.left, event.clientY - box.top])
    }, { passive: false })
    frame.onkeydown = event => {
      const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }
      const factor = { "+": 1.6, "-": 1 / 1.6 }[event.key]
      if (!step[event.key] && !factor) return
      event.preventDefault()
      factor ? this.zoomBy(factor) : this.move(step[event.key])
    }
    frame.onpointerdown = event => (this.drag = { last: [event.clientX, event.clientY] })
    frame.onpointermove = event => {
      if (!this.drag || !event.buttons) return
      const shift = [event.clientX - this.drag.last[0], event.clientY - this.drag.last[1]]
      if (!this.drag.moved && Math.hypot(...shift) < DRAG_PIXELS) return
      frame.setPointerCapture(event.pointerId)
      this.drag = { last: [event.clientX, event.clientY], moved: true }
      this.move(shift)
    }
    frame.onclick = event => {
      const tile = event.target.closest(".tile")
      if (!tile || (this.drag?.moved && event.detail)) return
      const { id, bag } = tile.dataset
      const opens = +bag === this.data.selected || event.detail > 1
      this.pick(opens ? { selected: id, bag: id, side: this.data.side, pair: null } : { selected: id })
      if (opens) frame.closest("[data-testid=stMain]")?.scrollTo({ top: 0 })
    }
  }
}
