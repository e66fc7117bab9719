// Search, filters, paging and printing for each `searchable` of students.html.
{
  const PAGE = 100;
  // Letters that Unicode does not take apart into a plain letter and an accent.
  const LETTERS = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ" };
  const SPECIAL = new RegExp(`[${Object.keys(LETTERS).join("")}]`, "g");

  // Words without case, accents or apostrophes, so that "obrien" finds O’Brien and "lukasz" finds Łukasz.
  const fold = (text) =>
    text
      .replace(/['’‘`´ʼʻ]/g, "")
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .replace(SPECIAL, (letter) => LETTERS[letter])
      .match(/[\p{L}\p{N}]+/gu) ?? [];

  // 0 is the closest, and -1 no match. Spaces don't count, so that "李娜" finds 李 娜.
  const closeness = (typed, { name, id }) => {
    const own = [...name, ...id];
    return [
      () => [name.join(""), name.toReversed().join(""), id.join("")].includes(typed.join("")),
      () => typed.every((word) => own.includes(word)),
      () => typed.every((word) => own.some((part) => part.startsWith(word))),
      () => typed.every((word) => name.join("").includes(word) || id.join("").includes(word)),
    ].findIndex((holds) => holds());
  };

  for (const section of document.querySelectorAll(".searchable")) {
    const [form, list, count, more, openAll] = ["form", ".rows", ".count", ".more", ".open-all"].map((selector) =>
      section.querySelector(selector),
    );
    const students = [...list.children].map((row) => ({ row }));
    const folded = (student, selector) => fold(student.row.querySelector(selector).textContent);
    const who = (student) => (student.who ??= { name: folded(student, ".name"), id: folded(student, ".id") });
    const text = (student) => (student.text ??= [".who", ".about"].flatMap((part) => folded(student, part)).join(" "));
    let matches = [];
    let shown = PAGE;
    let opened = false;

    const draw = (most = shown) => {
      const rows = document.createDocumentFragment();
      list.replaceChildren();
      for (const { row } of matches.slice(0, most)) rows.append(row);
      list.append(rows);
      more.hidden = most >= matches.length;
    };

    const filter = () => {
      const typed = fold(form.words.value);
      const filters = [...form.querySelectorAll("select")].filter((select) => select.value);
      matches = students.filter(({ row }) => filters.every((select) => row.dataset[select.name] === select.value));
      if (typed.length) {
        for (const student of matches) student.closeness = closeness(typed, who(student));
        // Names come first, or a search for Mo would match every "moment".
        const named = matches.filter((student) => student.closeness >= 0).sort((a, b) => a.closeness - b.closeness);
        matches = named.length ? named : matches.filter((student) => typed.every((word) => text(student).includes(word)));
      }
      count.textContent = `${matches.length.toLocaleString("en")} of ${students.length.toLocaleString("en")} students`;
      for (const { row } of matches) row.open = opened || matches.length === 1;
      draw((shown = PAGE));
    };

    form.addEventListener("input", filter);
    form.addEventListener("submit", (event) => event.preventDefault());
    more.addEventListener("click", () => draw((shown += PAGE)));
    openAll.addEventListener("click", () => {
      opened = !opened;
      openAll.textContent = opened ? "Close all" : "Open all";
      for (const { row } of matches) row.open = opened;
    });
    // Paper gets every match, open.
    let closed = [];
    addEventListener("beforeprint", () => {
      closed = matches.filter(({ row }) => !row.open);
      for (const { row } of closed) row.open = true;
      draw(matches.length);
    });
    addEventListener("afterprint", () => {
      for (const { row } of closed) row.open = false;
      draw();
    });
    openAll.hidden = false;
    filter();
    section.classList.add("ready");
  }
}
