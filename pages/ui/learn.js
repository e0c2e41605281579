// Starts the lesson on the Learn page, and hands it each part that the server has computed.

import { startLesson } from "../../miml_core/views/lesson/lesson.js"

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".lesson")
  // The server sends only the part of the step in view. The others are kept while the set stays.
  if (root.data?.set === data.set) for (const step in data) data[step] ??= root.data[step]
  root.data = Object.assign(root.data ?? {}, data)
  root.draw ??= startLesson(root, root.data)
  root.draw()
}
