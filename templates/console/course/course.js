// Every page works without this.
// Files may be dropped anywhere on the page, and are sent as soon as they are dropped or chosen.
for (const form of document.querySelectorAll("form.drop")) {
  const input = form.querySelector("input[type=file]");
  const send = () => {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const tooMuch = size > input.dataset.most || input.files.length > 100;
    form.querySelector("[role=alert]").hidden = !tooMuch;
    if (tooMuch) input.value = "";
    else if (input.files.length) form.requestSubmit(form.querySelector("button"));
  };
  input.addEventListener("change", send);
  form.addEventListener("submit", () => (form.querySelector("[role=status]").hidden = false));
  addEventListener("pageshow", () => (form.querySelector("[role=status]").hidden = true));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("dragging");
  });
  addEventListener("dragleave", () => form.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("dragging");
    input.files = event.dataTransfer.files;
    send();
  });
}
// A new course is most likely in the browser's own time zone.
for (const select of document.querySelectorAll("select[name=timezone]")) {
  select.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}
// Filling in a piece of work adds it to the syllabus.
addEventListener("input", ({ target }) => {
  const tick = target.closest("fieldset.work")?.querySelector("legend input");
  if (tick && tick !== target) tick.checked = true;
});
