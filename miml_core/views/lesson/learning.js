// The steps about judging and learning: the measures, the metric and the folds.

import { beside, button, clamp, each, handle, icon, placed, plane, readout } from "./drawing.js"
import { LABELS, asBags, averagePrecision, citationKnn, least, mean, placeOfLeast, range, sum, tested, trueRanks } from "./maths.js"

const FIRST_ORDER = ["tree", "sun", "sea", "road", "boat", "snow"]
const TRUE_LABELS = ["sun", "sea", "boat"]
const R_VALUES = [1, 2, 4, 8]
const C_VALUES = [0, 2, 4, 8]
const SETTINGS = R_VALUES.flatMap(r => C_VALUES.map(c => [r, c]))
const N_FOLDS = 5
const MOST_DRAWS = 10
const FRESH_BAGS = 600

// Scores and sweeps that were computed before, by what they are of.
const results = {}

export function measures(now) {
  const given = now.toy_order?.split(",") ?? []
  const order = String(given.toSorted()) === String(FIRST_ORDER.toSorted()) ? given : FIRST_ORDER
  const line = +now.toy_line
  const truth = order.map(label => TRUE_LABELS.includes(label))
  // A label's place, from 0, is its depth below the top.
  const cutoff = handle("The line", [7.6, 0.5 - line], icon("line"), ([, y]) => ({ toy_line: clamp(Math.round(0.5 - y), 0, 6) }), 1)
  const pills = each(FIRST_ORDER, label => {
    const look = TRUE_LABELS.includes(label) ? "true" : "false"
    const face = `<use class="pill ${look}" href="#lesson-pill"/><text style="font-size:17px">${label}: ${look}</text>`
    const move = ([, y]) => ({
      toy_order: order.filter(other => other !== label).toSpliced(Math.max(0, Math.round(-y)), 0, label).join(),
    })
    return handle(label, [3.4, -order.indexOf(label)], face, move, 1)
  })
  const ranks = trueRanks(truth, range(6).map(place => -place))
  const wrong = sum(truth.map((isTrue, place) => isTrue !== place < line))
  const swapped = sum(ranks.map(([found, rank]) => rank - found))
  const rows = [
    ["Hamming loss ↓", wrong / 6, `${wrong} of the 6 labels on the wrong side of the line`],
    ["One-error ↓", +!truth[0], `the top label is ${truth[0]}`],
    ["Coverage ↓", ranks[2][1] - 1, "the steps from the top down to the last true label"],
    ["Ranking loss ↓", swapped / 9, `the false label is higher in ${swapped} of the 9 true-false pairs`],
    ["Average precision ↑", averagePrecision(ranks), `the true share down to each true label: the mean of ${ranks.map(pair => pair.join("/")).join(", ")}`],
  ]
  return beside(
    plane("One bag's labels, ranked", [-1, 10, -5.9, 0.9], cutoff + pills + icon("ranks"), "bare glides"),
    readout("↓ lower is better, ↑ higher is better", rows.map(row => row.with(1, row[1].toFixed(2)))),
  )
}

const cut = (bags, count) => [bags.slice(0, count), bags.slice(count)]

// Turns a point, and then lets its width count `stretch` times as much as its height.
function reshaped([x, y], [degrees, stretch]) {
  const [cos, sin] = [Math.cos, Math.sin].map(of => of((degrees * Math.PI) / 180))
  return [(x * cos - y * sin) * stretch ** 0.25, (x * sin + y * cos) * stretch ** -0.75]
}

// Draws the training instances in the space of the last `rivals`, and scores all their spaces.
function contest(now, sets, rivals, look) {
  const { bags, nTraining } = sets[now.toy_set]
  const spaces = Object.entries({ Euclidean: [0, 1], ...rivals })
  const rows = spaces.map(([name, shape]) => {
    const moved = () => asBags(bags.map(bag => ({ ...bag, points: bag.points.map(point => reshaped(point, shape)) })))
    const [score] = (results[`${now.toy_set} ${shape}`] ??= tested(...cut(moved(), nTraining), [[5, 5]], citationKnn))
    return [name, score.toFixed(3), `turned by ${shape[0].toFixed()}°, stretched ${shape[1].toFixed(1)} times`, 2 * score - 1]
  })
  const shape = spaces.at(-1)[1]
  const transform = `scale(${shape[1] ** 0.25}, ${shape[1] ** -0.75}) rotate(${-shape[0]}deg)`
  const instances = each(bags.slice(0, nTraining), ({ points, earned }) =>
    each(points, (point, number) => placed(reshaped(point, shape), icon(LABELS[earned[number]] ?? "stray"))),
  )
  return beside(
    plane("The training instances", [-9, 9, -5.1, 5.1], `<use href="#lesson-grid" style="transform:${transform}"/>${instances}`, look),
    readout(`Average precision on ${bags.length - nTraining} test bags; 1 is perfect`, rows),
  )
}

export const metric = (now, sets) =>
  contest(now, sets, { "The learner": sets.stripes.path.at(-1), You: [+now.toy_angle, +now.toy_stretch] }, "bare")

export const learner = (now, sets) =>
  contest(now, sets, { "The learner": sets[now.toy_set].path[now.toy_round] }, "bare glides slowly")

const inFold = (bags, fold) => [false, true].map(isTest => bags.filter(bag => (bag.id % N_FOLDS === fold) === isTest))

// Cross-validates every setting on the folds that these bags have. Gives the means, and the best.
function swept(bags) {
  const folds = [...new Set(bags.map(bag => bag.id % N_FOLDS))].map(fold => tested(...inFold(bags, fold), SETTINGS))
  const cells = SETTINGS.map((_, cell) => +mean(folds.map(fold => fold[cell])).toFixed(9))
  return { folds, cells, best: placeOfLeast(cells.map(value => -value)) }
}

function drawOf(pool, size, number) {
  const [bags, others] = cut(asBags([...pool.slice(number * size, (number + 1) * size), ...pool.slice(-FRESH_BAGS)]), size)
  const { folds, cells, best } = swept(bags)
  const nested = mean(folds.map((scores, fold) => scores[swept(inFold(bags, fold)[0]).best]))
  // With the same training bags as the other two, so that only the picking tells them apart.
  const fresh = folds.map((_, fold) => tested(inFold(bags, fold)[0], inFold(others, fold)[1], [SETTINGS[best]])[0])
  return { cells, best, figures: [cells[best], nested, mean(fresh)] }
}

export function folds({ toy_bags: size, toy_draws: count }, pool) {
  const draws = range(+count).map(number => (results[`${size} ${number}`] ??= drawOf(pool, +size, number)))
  const { cells, best } = draws.at(-1)
  const low = least(cells)
  const cell = place => {
    const shade = (cells[place] - low) / (cells[best] - low || 1)
    return `<td style="--share:${shade}">${cells[place].toFixed(3)}${place === best ? " ★" : ""}</td>`
  }
  const table = `<table class="cells"><tr><td></td>${each(C_VALUES, c => `<th>c = ${c}</th>`)}</tr>
    ${each(R_VALUES, (r, row) => `<tr><th>r = ${r}</th>${each(range(4), column => cell(4 * row + column))}</tr>`)}</table>`
  const rows = [
    ["The best cell ★", "picked and scored on the same test folds"],
    ["Nested estimate", "picked anew inside each fold's training bags"],
    ["On new bags", `the best cell's setting, on ${FRESH_BAGS} other bags`],
  ]
  const means = rows.map(([name, note], place) => {
    const value = mean(draws.map(draw => draw.figures[place]))
    return [name, value.toFixed(3), note, 2 * value - 1]
  })
  const another = button("Draw another set", `toy_draws=${+count + 1}`, count < MOST_DRAWS ? "" : "disabled")
  return beside(table, another + readout(count > 1 ? `The mean of ${count} sets` : "This set", means))
}
