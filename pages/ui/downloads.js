// Fetches each file that the server has ready for this tab, once.

export default function ({ data: { files } }) {
  window.mimlFetched ??= new Set()
  for (const [href, download] of files) {
    if (!window.mimlFetched.has(href)) Object.assign(document.createElement("a"), { href, download }).click()
    window.mimlFetched.add(href)
  }
}
