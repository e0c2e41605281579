// The pieces that the steps are drawn from, each as a text of HTML or SVG.

import { least, range } from "./maths.js"

export const UNIT = 40 // The drawing's length of one step on a plane, whose y points up.

// What the drawing in view lets a hand move, by title.
export const handles = new Map()

export const each = (items, draw) => items.map(draw).join("")
export const escaped = text => text.replace(/[&<"]/g, character => `&#${character.charCodeAt()};`)
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value))

export const placed = ([x, y], body, look = "") => `<g class="at ${look}" style="--x:${x};--y:${y}">${body}</g>`
export const icon = (name, x = 0) => `<use href="#lesson-${name}" x="${x}"/>`
export const pathOf = points => each(points, ([x, y], place) => `${place ? "L" : "M"}${x * UNIT} ${-y * UNIT}`)

// `move` gives the choices that follow from a new place. An arrow key moves it by `step`.
export function handle(title, at, face, move, step = 0.15) {
  handles.set(title, { at, move, step })
  const about = `${title}, at ${at.map(value => value.toFixed(1)).join(", ")}. Arrow keys move it.`
  return `<g data-handle="${title}" tabindex="0" role="application" aria-label="${about}">${placed(at, face)}</g>`
}

// The plane runs from `left` to `right`, and from `bottom` to `top`.
export function plane(about, [left, right, bottom, top], body, look = "") {
  const box = [left, -top, right - left, top - bottom].map(length => length * UNIT)
  return `<svg class="plane ${look}" viewBox="0 0 640 376" role="group" aria-label="${about}">
    <use class="axes" href="#lesson-axes"/>
    <svg role="none" x="34" y="4" width="600" height="340" viewBox="${box}"><g class="space">${body}</g></svg></svg>`
}

export const button = (title, changes, attributes = "") => `<button data-set="${changes}" ${attributes}>${title}</button>`

// Each row has a name and a figure, and perhaps a line that explains it and a bar's share of 1.
export function readout(title, rows) {
  const line = ([name, figure, note = "", share = 0]) =>
    `<div class="line" style="--share:${share}"><span>${name}</span> <b>${figure}</b> <small>${note}</small></div>`
  return `<div><h4>${title}</h4>${each(rows, line)}</div>`
}

export const beside = (drawing, readouts) => `${drawing}<div class="readout" aria-live="polite">${readouts}</div>`

// A curve has `values` from left to right, and its `look`. The `ticks` spread over the same width.
export function chart(title, curves, ticks) {
  const values = curves.flatMap(curve => curve.values)
  const [low, high] = [least(values), Math.max(...values)]
  const x = (place, { length }) => 62 + (220 * place) / (length - 1 || 1)
  const y = value => 118 - (108 * (value - low)) / (high - low || 1)
  const levels = each(range(3), level => {
    const value = low + (level * (high - low)) / 2
    return `<path class="level" d="M50 ${y(value)}H295"/><text x="24" y="${y(value)}">${value.toPrecision(3)}</text>`
  })
  const lines = each(curves, ({ values, look, marked }) => {
    const points = values.map((value, place) => [x(place, values), y(value)])
    const dot = points[marked] ? `<path class="dot" d="M${points[marked]}h0"/>` : ""
    return `<g class="curve ${look}"><path d="M${points}"/>${dot}</g>`
  })
  const names = each(ticks, (tick, place) => `<text x="${x(place, ticks)}" y="136">${tick}</text>`)
  return `<figure><figcaption>${title}</figcaption><svg viewBox="0 0 312 146" aria-hidden="true">${levels}${lines}${names}</svg></figure>`
}
