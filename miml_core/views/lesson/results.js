// The steps that show what the library has computed on real data, and the glossary.

import { beside, chart, each, escaped, readout } from "./drawing.js"
import { mean } from "./maths.js"

export function figure(now, { cells, panels, about }) {
  // A small set has no room for the larger r and c.
  const chosen = cells.findLast(({ r, c }) => r <= now.toy_references && c <= now.toy_citers) ?? cells[0]
  const curves = Object.values(Object.groupBy(cells, cell => cell.r))
  const charts = each(Object.entries(panels), ([name, title]) =>
    chart(
      `${title} <b>${chosen[name].toFixed(3)}</b>`,
      curves.map(curve => ({
        values: curve.map(cell => cell[name]),
        look: `r-${curve[0].r} ${curve.includes(chosen) ? "chosen" : ""}`,
        marked: curve.indexOf(chosen),
      })),
      curves[0].map(({ c }) => (c % 10 ? "" : `c = ${c}`)),
    ),
  )
  const caption = `The figures are for r = ${chosen.r} and c = ${chosen.c}. ${escaped(about)}`
  return `<div class="wide"><div class="panels" aria-live="polite">${charts}</div><small>${caption}</small></div>`
}

export function pictures(now, { blocks, facts }) {
  const number = Math.min(now.toy_case, blocks.length - 1)
  const strip = blocks[0].html.replace(`"toy_case=${number}"`, '$& aria-pressed="true"')
  return `<div class="wide">${strip}${blocks[number].html}<h4>The data and its terms</h4><small><dl>${facts}</dl></small></div>`
}

export function earth(now, { trials, credit }) {
  const { folds, p } = trials[`${now.toy_tiles} ${now.toy_split}`]
  const sides = ["Euclidean", "Learned"]
  const means = sides.map((name, side) => [name, mean(folds.map(fold => fold[side])).toFixed(3)])
  const curves = folds.map(values => ({ values, look: values[1] < values[0] ? "chosen falls" : "chosen" }))
  const test = [
    ["Folds in which it falls", `${folds.filter(([before, after]) => after < before).length} of ${folds.length}`],
    ["p", p.toFixed(3), "how often chance alone would give so large a difference, by the corrected t-test"],
  ]
  return beside(
    chart("Average precision in each fold (higher is better). A dashed line falls.", curves, sides),
    `${readout("The mean over the folds", means)}${readout("Is it more than chance?", test)}<small>${credit}</small>`,
  )
}

export function glossary(now, sections) {
  const word = now.word.trim().toLowerCase()
  const entries = (word ? Object.values(sections) : [sections.Ideas, sections.Measures]).flatMap(Object.entries)
  const found = entries.filter(entry => entry.join(" ").toLowerCase().includes(word))
  const list = each(found, ([term, text]) => `<dt>${escaped(term)}</dt><dd>${escaped(text)}</dd>`)
  return list ? `<dl class="wide">${list}</dl>` : "No entry has that word."
}
