{# Not used by the shipped page. A course's own preview.html, copied from 0.1.0, includes this to draw its messages. #}
const PAGE = 40;
const filters = document.getElementById("filters");
const list = document.getElementById("students");
const more = document.getElementById("more");
let matches = [];

// Without accents or case, so that "jose" finds José.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function card(student) {
  const card = document.getElementById("student").content.firstElementChild.cloneNode(true);
  const part = (selector) => card.querySelector(selector);
  card.classList.add(student.verdict);
  part(".name").textContent = student.name || student.id;
  part(".id").textContent = student.name ? student.id : "";
  part(".badge").textContent = VERDICT_NAMES[student.verdict];
  part(".cluster").textContent = student.cluster;
  part(".risk b").textContent = Math.min(Math.max(Math.round(100 * student.risk), 1), 99) + "%";
  part(".bubble").textContent = student.text;
  part(".bubble").lang = student.language;
  for (const reason of student.reasons) {
    part(".reasons").appendChild(document.createElement("li")).textContent = reason;
  }
  part(".forecast").hidden = !student.forecast;
  card.querySelectorAll(".forecast b, .forecast span span").forEach((slot, place) => {
    slot.textContent = student.forecast?.[place] ?? "";
  });
  const step = 112 / Math.max(student.risks.length - 1, 1);
  const points = student.risks.flatMap((risk, week) => (risk === null ? [] : [[4 + week * step, 30 - 26 * risk]]));
  part("polyline").setAttribute("points", points.join(" "));
  part("circle").setAttribute("cx", points.at(-1)[0]);
  part("circle").setAttribute("cy", points.at(-1)[1]);
  return card;
}

function showMore() {
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(card));
  more.hidden = list.children.length === matches.length;
}

function filter() {
  const words = plain(filters.words.value).split(/\s+/).filter(Boolean);
  const has = (text) => words.every((word) => text.includes(word));
  const who = (student) => (student.who ??= plain(`${student.name} ${student.id}`));
  const all = (student) => (student.all ??= plain([who(student), student.text, ...student.reasons].join(" ")));
  const chosen = STUDENTS.filter(
    (student) =>
      ["", student.verdict].includes(filters.verdict.value) &&
      ["", String(student.cluster)].includes(filters.cluster.value),
  );
  // Names come first, or a search for Mo would match every "moment".
  const named = words.length ? chosen.filter((student) => has(who(student))) : chosen;
  matches = named.length ? named : chosen.filter((student) => has(all(student)));
  document.getElementById("count").textContent =
    `${matches.length.toLocaleString("en")} of ${STUDENTS.length.toLocaleString("en")} students`;
  list.replaceChildren();
  showMore();
}

filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
filter();
