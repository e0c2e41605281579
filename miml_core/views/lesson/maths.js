// The lesson's computations, which follow the library's. A browser test compares the two.
// A point is [x, y]. A bag has its `points`, and for each of the three labels whether it has it.

export const LABELS = ["sun", "sea", "tree"]

export const range = length => [...Array(length).keys()]
export const sum = values => values.reduce((total, value) => total + value, 0)
export const mean = values => sum(values) / values.length
export const gap = (a, b) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
export const middleOf = points => [0, 1].map(axis => mean(points.map(point => point[axis])))
export const least = values => Math.min(...values)
export const placeOfLeast = values => values.indexOf(least(values))

// `earned` has the label that each point earns. Of two equally near bags, the lower id comes first.
export const asBags = toys =>
  toys.map((toy, id) => ({ ...toy, id, labels: range(3).map(label => toy.earned.includes(label)), distances: [] }))

// Each distance makes one number of the matches' lengths: those from the first bag, and those back.
export const DISTANCES = {
  average: (forward, back) => (sum(forward) + sum(back)) / (forward.length + back.length),
  maximal: (forward, back) => Math.max(...forward, ...back),
  minimal: least,
  minmax: least,
  chamfer: (forward, back) => (mean(forward) + mean(back)) / 2,
}

// An instance is matched to its nearest in the other bag, but under "minmax" to its farthest.
export function matchLengths(kind, points, others) {
  const pick = kind === "minmax" ? Math.max : Math.min
  return points.map(point => others.reduce((best, other) => pick(best, gap(point, other)), gap(point, others[0])))
}

export const bagDistance = (kind, first, second) =>
  DISTANCES[kind](matchLengths(kind, first, second), matchLengths(kind, second, first))

// Gives the function that finds a query's references and citers among the `known` bags.
export function neighborSearch(known, kind = "average") {
  // Rounded, so that equal distances are ties however they were summed.
  const measure = (from, to) => Math.round(1e9 * bagDistance(kind, from.points, to.points))
  const distance = (from, to) =>
    (from.distances[to.id] ??= (kind !== "minmax" && to.distances[from.id]) || measure(from, to))
  const order = (bag, first, second) => distance(bag, first) - distance(bag, second) || first.id - second.id
  const nearest = bag => known.filter(other => other !== bag).sort((first, second) => order(bag, first, second))
  const lists = known.map(nearest)
  return (query, r, c) => [
    (lists[known.indexOf(query)] ?? nearest(query)).slice(0, r),
    known.filter((bag, place) => c > 0 && bag !== query && order(bag, query, lists[place][c - 1]) <= 0),
  ]
}

export const countLabels = bags => range(3).map(label => bags.filter(bag => bag.labels[label]).length)

// Least squares from a row's first three numbers to its last three, by Gauss and Jordan.
function leastSquares(rows) {
  // The tiny ridge picks the shortest solution where there are several.
  let system = range(3).map(i => range(6).map(j => sum(rows.map(row => row[i] * row[j])) + (i === j) * 1e-9))
  for (const i of range(3)) {
    const pivot = system[i].map(value => value / system[i][i])
    system = system.map((row, k) => (k === i ? pivot : row.map((value, j) => value - row[i] * pivot[j])))
  }
  return system.map(row => row.slice(3))
}

// Fits MIML-kNN, and gives the function that tells a query's counts, the weights and its scores.
export function mimlKnn(known, search, r, c) {
  const countsOf = query => countLabels([...new Set([].concat(...search(query, r, c)))])
  const weights = leastSquares(known.map(bag => [...countsOf(bag), ...bag.labels.map(has => (has ? 1 : -1))]))
  return query => {
    const counts = countsOf(query)
    // Rounded, so that the ridge does not part equal scores.
    const scores = range(3).map(label => Math.round(1e6 * sum(counts.map((count, of) => count * weights[of][label]))) / 1e6)
    return { counts, weights, scores }
  }
}

// Citation-kNN ranks labels by their votes, and labels with equal votes by how common they are.
export function citationKnn(known, search, r, c) {
  const common = countLabels(known)
  return query => ({ scores: countLabels(search(query, r, c).flat()).map((votes, label) => votes + 1e-6 * common[label]) })
}

// For each true label: how many true ones rank down to it, and its rank. Ties count against it.
export function trueRanks(labels, scores) {
  const trueScores = scores.filter((_, label) => labels[label])
  return trueScores.map(own => [trueScores, scores].map(all => sum(all.map(score => score >= own))))
}

export const averagePrecision = ranks => mean(ranks.map(([found, rank]) => found / rank))

// A classifier's average precision on the `test` bags, for each [r, c] of the `settings`.
export function tested(training, test, settings, classifier = mimlKnn) {
  const search = neighborSearch(training)
  return settings.map(setting => {
    const model = classifier(training, search, ...setting)
    return mean(test.map(bag => averagePrecision(trueRanks(bag.labels, model(bag).scores))))
  })
}
