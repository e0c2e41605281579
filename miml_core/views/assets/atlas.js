// Bags on a grid that scrolls and zooms. Where cells would be too small to read, one bag stands for
// a block of them. Bags go by their place in the arrays of `data`.

const WIDTHS = { picture: [34, 150], text: [120, 260] }
const ZOOM_STEP = 1.6
const DRAG_PIXELS = 5
// The first of these that a block holds decides which bag stands for it.
const MARKS = ["selected", "found", "reference", "citer"]
const FRAME = `<div class="atlas">
  <div class="viewport" tabindex="0" role="group" aria-label="Atlas of the bags"><div class="tiles"></div></div>
  <div class="zoom"><button aria-label="Zoom in">+</button><button aria-label="Zoom out">−</button>
  <button aria-label="Show all">⤢</button></div></div>`

class Atlas {
  constructor(root) {
    root.innerHTML = FRAME
    this.viewport = root.querySelector(".viewport")
    this.layer = this.viewport.firstChild
    this.tiles = new Map()
    for (const [place, factor] of [ZOOM_STEP, 1 / ZOOM_STEP, 0].entries())
      root.querySelectorAll(".zoom button")[place].onclick = () => this.zoomBy(factor)
    this.listen()
    new ResizeObserver(() => this.draw()).observe(this.viewport)
  }

  show(data, pick) {
    const before = this.data
    const differs = part => String(part(data)) !== String(before && part(before))
    Object.assign(this, { data, pick, kind: data.sheet ? "picture" : "text", key: data.ids[0] + data.grid })
    if (differs(drawing => [drawing.ids, drawing.grid])) {
      this.layer.replaceChildren()
      this.tiles.clear()
      // Opening a bag ends this atlas, and coming back should find it as it was left.
      const left = window.mimlAtlasView?.key === this.key ? window.mimlAtlasView : { zoom: 1 }
      this.zoom = left.zoom
      this.draw()
      this.viewport.scrollTo(left)
    }
    if (data.sheet) this.layer.style.setProperty("--sheet", `url(${data.sheet[2]})`)
    this.layer.classList.toggle("regroups", Boolean(before) && differs(drawing => drawing.cells))
    this.draw()
    const sought = data.marks.selected ?? data.marks.found ?? []
    if (differs(drawing => [drawing.marks.selected, drawing.marks.found, drawing.side])
      && sought.length && !sought.some(bag => this.tiles.has(bag))) this.center(sought[0])
  }

  center(bag) {
    const { viewport, layer, data } = this
    const [x, y] = data.cells[bag].map((at, axis) => (at + 0.5) / data.grid[axis])
    viewport.scrollTo(
      x * layer.clientWidth - viewport.clientWidth / 2, y * layer.clientHeight - viewport.clientHeight / 2)
  }

  draw() {
    const { viewport, layer, data, zoom } = this
    const view = [viewport.clientWidth, viewport.clientHeight]
    if (!data || !view[0]) return
    const [columns, rows, ratio] = data.grid
    const [least, most] = WIDTHS[this.kind]
    const fitting = Math.min(view[0] / columns, view[1] / rows * ratio, most)
    this.zoom = Math.max(1, Math.min(zoom, most / fitting))
    const cell = fitting * this.zoom
    const whole = [cell * columns, cell / ratio * rows]
    // Blocks divide the grid evenly, so that none hangs over its edge.
    const step = Math.ceil(Math.min(least, view[0] / 3.5) / cell)
    const counts = [columns, rows].map(length => Math.max(1, Math.floor(length / step)))
    const size = whole.map((length, axis) => length / counts[axis])
    Object.assign(layer.style, { width: `${whole[0]}px`, height: `${whole[1]}px` })
    layer.style.setProperty("--width", `${size[0]}px`)
    layer.style.setProperty("--height", `${size[1]}px`)

    const scrolled = [viewport.scrollLeft, viewport.scrollTop]
    const cornerOf = bag => data.cells[bag].map((at, axis) =>
      size[axis] * Math.floor((at + 0.5) * counts[axis] / data.grid[axis]))
    const isInView = bag => cornerOf(bag).every((at, axis) =>
      at + size[axis] > scrolled[axis] && at < scrolled[axis] + view[axis])
    // The same bags stand for their blocks in every layout, so the eye can follow them.
    const shuffled = bag => Math.imul(bag + 1, 2654435761) >>> 0
    const unmarked = [...data.ids.keys()].sort((a, b) => shuffled(a) - shuffled(b))
    const inOrder = new Set([...MARKS.flatMap(mark => data.marks[mark] ?? []), ...unmarked])
    const marks = Object.entries(data.marks).map(([mark, bags]) => [mark, new Set(bags)])
    const hidden = new Set(this.tiles.keys())
    for (const block of Map.groupBy([...inOrder].filter(isInView), bag => String(cornerOf(bag))).values()) {
      const [bag] = block
      const tile = this.tiles.get(bag) ?? this.create(bag)
      const held = marks.map(([mark, bags]) => [mark, block.filter(one => bags.has(one)).length])
        .filter(([, count]) => count)
      hidden.delete(bag)
      tile.className = `tile ${this.kind} ${marks.length && !held.length ? "dimmed" : ""}`
      tile.classList.toggle("selected", bag === data.marks.selected?.[0])
      tile.lastChild.innerHTML = held.map(([mark, count]) => `<i class="pin ${mark}">${count > 1 ? count : ""}</i>`).join("")
      tile.style.setProperty("--label", data.colors[data.classes[bag] % data.colors.length] ?? "transparent")
      tile.style.translate = cornerOf(bag).map(at => `${at}px`).join(" ")
    }
    for (const bag of hidden) {
      this.tiles.get(bag).remove()
      this.tiles.delete(bag)
    }
  }

  create(bag) {
    const { ids, texts, labels, sheet } = this.data
    const tile = this.layer.appendChild(document.createElement("button"))
    tile.innerHTML = `<span></span><div class="pins"></div>`
    tile.firstChild.textContent = texts[bag]
    tile.title = [...new Set([`#${ids[bag]}`, texts[bag], labels[bag]])].filter(Boolean).join("\n")
    tile.dataset.id = ids[bag]
    if (sheet) {
      const [columns, rows] = sheet
      const share = (index, count) => `${100 * index / Math.max(1, count - 1)}%`
      tile.style.backgroundSize = `${100 * columns}% ${100 * rows}%`
      tile.style.backgroundPosition = `${share(bag % columns, columns)} ${share(Math.floor(bag / columns), rows)}`
    }
    this.tiles.set(bag, tile)
    return tile
  }

  // Where the pointer is, in shares of the whole grid.
  placeOf({ clientX, clientY }) {
    const box = this.layer.getBoundingClientRect()
    return [(clientX - box.left) / box.width, (clientY - box.top) / box.height]
  }

  // What is under the `pointer` stays there. Without one, the selected bag or the middle does.
  zoomBy(factor, pointer) {
    const anchor = this.tiles.get(this.data.marks.selected?.[0]) ?? this.viewport
    const box = anchor.getBoundingClientRect()
    pointer ??= { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 }
    const before = this.placeOf(pointer)
    this.layer.classList.remove("regroups")
    this.zoom *= factor
    this.draw()
    const [x, y] = this.placeOf(pointer).map((at, axis) => before[axis] - at)
    this.viewport.scrollBy(x * this.layer.clientWidth, y * this.layer.clientHeight)
    this.viewport.onscroll()
  }

  // Marks the bags between two places at once, and gives those as cells from 1.
  select(...places) {
    const { cells, grid } = this.data
    const [from, to] = places.map(place => place.map((at, axis) => Math.floor(at * grid[axis])))
    const isInside = bag => cells[bag].every((at, axis) => (at - from[axis]) * (at - to[axis]) <= 0)
    this.data.marks = { found: [...cells.keys()].filter(isInside) }
    this.draw()
    return [...from, ...to].map(at => at + 1).join()
  }

  listen() {
    const { viewport } = this
    let drag = {}
    viewport.onscroll = () => {
      window.mimlAtlasView = { key: this.key, zoom: this.zoom, left: viewport.scrollLeft, top: viewport.scrollTop }
      this.draw()
    }
    viewport.onwheel = event => {
      // A bare wheel scrolls. A pinch arrives as a wheel with Ctrl.
      if (!event.ctrlKey && !event.metaKey) return
      event.preventDefault()
      this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event)
    }
    viewport.onpointerdown = event => (drag = { start: event, from: this.placeOf(event) })
    viewport.onpointermove = event => {
      if (!drag.start || !event.buttons) return
      drag.moved ||= Math.hypot(event.x - drag.start.x, event.y - drag.start.y) > DRAG_PIXELS
      if (!drag.moved) return
      viewport.setPointerCapture(event.pointerId)
      if (drag.start.shiftKey) drag.area = this.select(drag.from, this.placeOf(event))
      else viewport.scrollBy(-event.movementX, -event.movementY)
    }
    viewport.onclick = event => {
      const { moved, area } = drag
      const tile = event.target.closest(".tile")
      drag = {}
      if (area) this.pick({ area, search: null, selected: null })
      if (!tile || moved) return
      const { id } = tile.dataset
      const opens = tile.matches(".selected") || event.detail > 1
      this.pick(opens ? { selected: id, bag: id, side: this.data.side, pair: null } : { selected: id })
      if (opens) viewport.closest("[data-testid=stMain]")?.scrollTo({ top: 0 })
    }
  }
}
