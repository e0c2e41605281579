// Keeps one Atlas of the library's atlas.js for as long as its element is on the page.

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".miml")
  root.atlas ??= new Atlas(root)
  root.atlas.show(data, choices => setTriggerValue("pick", JSON.stringify(choices)))
}
