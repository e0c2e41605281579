// Starts the lesson in a file of its own, whose data follows the lesson as JSON.

import { startLesson } from "./lesson.js"

const saved = JSON.parse(document.getElementById("lesson-data").textContent)
window.mimlAttachments = saved.pictures.sounds
startLesson(document.querySelector(".lesson"), saved, saved.firstStep)
