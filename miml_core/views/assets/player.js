// A click on [data-sound] plays its [address, start, end] parts in turn, and stops any other.

window.mimlPlayer ??= (() => {
  const PAUSE_SECONDS = 0.35
  let context, current

  function stop() {
    current?.button.classList.remove("playing")
    current?.sources.forEach(source => source.stop())
    current = null
  }

  async function decoded(address) {
    const response = await fetch(window.mimlAttachments?.[address] ?? address)
    return context.decodeAudioData(await response.arrayBuffer())
  }

  async function play(button) {
    const own = (current = { button, sources: [] })
    const parts = JSON.parse(button.dataset.sound)
    button.classList.add("playing")
    context ??= new AudioContext()
    const buffers = await Promise.all(parts.map(([address]) => decoded(address))).catch(() => [])
    if (current !== own) return
    if (!buffers.length) button.title = "This sound could not be fetched. Reload the page."
    let at = context.currentTime
    for (const [place, buffer] of buffers.entries()) {
      const [, start = 0, end = buffer.duration] = parts[place]
      const source = new AudioBufferSourceNode(context, { buffer })
      source.connect(context.destination)
      source.start(at, start, end - start)
      own.sources.push(source)
      at += end - start + PAUSE_SECONDS
    }
    const watch = () => current === own &&
      (button.isConnected && context.currentTime < at - PAUSE_SECONDS ? setTimeout(watch, 80) : stop())
    watch()
  }

  function toggle(event) {
    const button = event.target.closest?.("[data-sound]")
    if (!button || (event.key && !["Enter", " "].includes(event.key))) return
    // The button may lie on a card, which is not to open.
    event.stopPropagation()
    event.preventDefault()
    const wasPlaying = current?.button === button
    stop()
    if (!wasPlaying) play(button)
  }

  for (const type of ["click", "keydown"]) document.addEventListener(type, toggle, { capture: true })
  return true
})()
