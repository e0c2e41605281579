// The steps in which bags are moved on the plane of colors: labels, distances, neighbors and scores.

import { beside, button, clamp, each, handle, icon, pathOf, placed, plane, readout } from "./drawing.js"
import { LABELS, asBags, bagDistance, countLabels, gap, least, matchLengths } from "./maths.js"
import { middleOf, mimlKnn, neighborSearch, placeOfLeast } from "./maths.js"

const LANDSCAPE = [-1.2, 13.8, -1.3, 7.2]
const AROUND_THE_PAIR = [-1, 10.2, -2.1, 4.25]
const MOST_POINTS = 7
// An instance earns the label whose home is nearest.
const HOMES = [[6, 5.5], [2.5, 1], [9.5, 1]]
const LOOKS = ["far", "reference", "citer", "both"]
const TITLES = { average: "Average", maximal: "Maximal", minimal: "Minimal", minmax: "Min-max", chamfer: "Chamfer" }

// An address spells a bag as "1.5,2_3,0.25".
const spelled = points => points.map(point => point.map(value => +value.toFixed(2))).join("_")
const named = label => `<svg class="icon" viewBox="-9 -9 18 18">${icon(LABELS[label])}</svg>${LABELS[label]}`
const chips = bag => each(bag.labels, (has, label) => (has ? `<span class="label">${named(label)}</span>` : ""))

function outline(points) {
  const [x, y] = middleOf(points)
  const angle = point => Math.atan2(point[1] - y, point[0] - x)
  return `<path class="bag" d="${pathOf(points.toSorted((a, b) => angle(a) - angle(b)))}z"/>`
}

// A bag that lives in the address under `key`. Gives its points, its drawing and its outlier button.
function movable(now, key, title, usual, [left, right, bottom, top]) {
  const inside = ([x, y]) => [clamp(x, left, right), clamp(y, bottom, top)]
  const given = (now[key] ?? "").split("_").map(pair => pair.split(",").map(Number))
  const isBag = given.length <= MOST_POINTS && given.every(point => point.length === 2 && point.every(isFinite))
  const points = isBag ? given.map(inside) : usual
  const middle = middleOf(points)

  function moveAll(place) {
    // It goes only as far as it keeps its shape.
    const step = [[left, right], [bottom, top]].map(([low, high], axis) => {
      const values = points.map(point => point[axis])
      return clamp(place[axis] - middle[axis], low - least(values), high - Math.max(...values))
    })
    return { [key]: spelled(points.map(([x, y]) => [x + step[0], y + step[1]])) }
  }

  function draw(face) {
    const instances = each(points, (point, number) =>
      handle(`Instance ${number + 1} of ${title}`, point, icon("reach") + face(number), place => ({
        [key]: spelled(points.with(number, inside(place))),
      })),
    )
    const grip = handle(title, middle, `<circle r="10"/><text>${title[0]}</text>`, moveAll)
    return `<g class="own ${key}">${outline(points)}${grip}${instances}</g>`
  }

  // Each outlier goes to the far side, and lower than the one before.
  const outlier = [middle[0] > 6 ? left + 1.3 : right - 1.3, top - 1.5 - (points.length % 4)]
  const disabled = points.length < MOST_POINTS ? "" : "disabled"
  return [points, draw, button("Add an outlier", `${key}=${spelled([...points, outlier])}`, disabled)]
}

// The query stands in for one of the landscape's bags. Its `draw` takes each bag's class, and lines over them.
function landscapeOf(now, landscape) {
  const place = now.toy_bag - 1
  const [points, drawQuery, addOutlier] = movable(now, "toy_query", "Query", landscape[place], LANDSCAPE)
  const earn = point => placeOfLeast(HOMES.map(home => gap(point, home)))
  const all = [...landscape.toSpliced(place, 1), points]
  const known = asBags(all.map(points => ({ points, earned: points.map(earn) })))
  const query = known.pop()

  function draw(lookOf, over = "") {
    const face = (bag, number) => icon(now.toy_reveal && now.step === "bags" ? LABELS[bag.earned[number]] : "patch")
    const others = each(known, bag => {
      const names = LABELS.filter((_, label) => bag.labels[label])
      const labels = each(names, (name, place) => icon(name, 15 * place - 7.5 * (names.length - 1)))
      const instances = each(bag.points, (point, number) => placed(point, face(bag, number), "little"))
      return `<g class="${lookOf(bag)}">${outline(bag.points)}${instances}${placed(middleOf(bag.points), labels)}</g>`
    })
    return plane("The query among 39 other bags", LANDSCAPE, others + over + drawQuery(number => face(query, number)))
  }

  return { known, query, draw, addOutlier }
}

export function bags(now, landscape) {
  const { query, draw } = landscapeOf(now, landscape)
  const reveal = now.toy_reveal
    ? button("Hide it again", "toy_reveal=")
    : button("Reveal what each instance earns", "toy_reveal=true")
  return beside(draw(() => ""), `<div><h4>The query's labels</h4>${chips(query)}</div>${reveal}`)
}

export function distances(now) {
  const kind = now.toy_kind
  const [v, drawV, addOutlier] = movable(now, "toy_v", "V", [[2.1, -1.4], [1.9, 3.1], [3.7, 1.9], [3.9, 0]], AROUND_THE_PAIR)
  const [u, drawU] = movable(now, "toy_u", "U", [[0.4, -0.6], [0.2, 2.2], [2, 0.9]], AROUND_THE_PAIR)
  const distance = bagDistance(kind, u, v)
  const ways = kind.startsWith("min") ? [[u, v]] : [[u, v], [v, u]]
  const matches = each(ways, ([points, others], way) =>
    each(matchLengths(kind, points, others), (length, number) => {
      const ends = [points[number], others.find(other => gap(points[number], other) === length)]
      const counts = ["average", "chamfer"].includes(kind) || length === distance
      const text = placed(middleOf(ends), `<text>${length.toFixed(2)}</text>`)
      return `<g class="matched way-${way} ${counts ? "" : "far"}"><path d="${pathOf(ends)}"/>${text}</g>`
    }),
  )
  const rows = Object.entries(TITLES).map(([other, title]) => {
    const value = bagDistance(other, u, v)
    return [button(title, `toy_kind=${other}`, `aria-pressed="${other === kind}"`), value.toFixed(2), "", value / 10]
  })
  const patch = () => icon("patch")
  const drawing = plane("The bags U and V, and their matches", AROUND_THE_PAIR, `${drawV(patch)}${drawU(patch)}<g>${matches}</g>`)
  return beside(drawing, readout("The distance from U to V", rows) + addOutlier)
}

// Draws the query among its references and citers. `tell` gives the readout about them.
function amongNeighbors(now, landscape, tell) {
  const { known, query, draw, addOutlier } = landscapeOf(now, landscape)
  const [r, c] = [+now.toy_r, now.step === "references" ? 0 : +now.toy_c]
  const search = neighborSearch(known, now.toy_kind)
  const [references, citers] = search(query, r, c)
  const spokes = each([references, citers], (bags, role) =>
    each(bags, bag => `<path class="${LOOKS[role + 1]}" d="${pathOf([middleOf(query.points), middleOf(bag.points)])}"/>`),
  )
  const lookOf = bag => LOOKS[references.includes(bag) + 2 * citers.includes(bag)]
  const roles = ["Reference only", "Citer only", "Reference and citer"].map((title, role) => {
    const look = LOOKS[role + 1]
    return [`<i class="key ${look}"></i>${title}`, known.filter(bag => lookOf(bag) === look).length]
  })
  const drawing = draw(lookOf, `<g class="spokes">${spokes}</g>`)
  const model = mimlKnn(known, search, r, c)
  return beside(drawing, tell({ query, voters: [...references, ...citers], roles, model, addOutlier }))
}

function votes(title, voters) {
  const row = (count, label) => [
    named(label), `${count} of ${voters.length}: ${count > voters.length / 2 ? "yes" : "no"}`, "", count / voters.length,
  ]
  return readout(title, countLabels(voters).map(row))
}

export const references = (now, landscape) => amongNeighbors(now, landscape, ({ voters }) => votes("Votes", voters))

export const neighbors = (now, landscape) =>
  amongNeighbors(now, landscape, ({ voters, roles, addOutlier }) =>
    readout("Neighbors", roles) + votes("Votes, two for a bag that is both", voters) + addOutlier,
  )

export const scores = (now, landscape) =>
  amongNeighbors(now, landscape, ({ query, model }) => {
    const { counts, weights, scores } = model(query)
    const rows = scores.map((score, label) => {
      const terms = counts.map((count, counted) => `${count} × ${weights[counted][label].toFixed(3)}`)
      const verdict = score > 0 === query.labels[label] ? "right" : "wrong"
      const answer = `${score.toFixed(2)}: ${score > 0 ? "yes" : "no"}, <span class="${verdict}">${verdict}</span>`
      return [named(label), answer, terms.join(" + ")]
    })
    return (
      readout("Neighbors with each label", counts.map((count, label) => [named(label), count, "", count / 12])) +
      readout("Scores: each count × its weight", rows) +
      `<div><h4>The query's true labels</h4>${chips(query)}</div>`
    )
  })
