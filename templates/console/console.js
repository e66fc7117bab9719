// Every page works without this.
// A choice in a form marked data-instant takes effect at once, but not while the keyboard is moving through it.
{
  let byKeyboard = false;
  addEventListener("keydown", () => (byKeyboard = true));
  addEventListener("pointerdown", () => (byKeyboard = false));
  addEventListener("change", ({ target }) => {
    if (!byKeyboard && target.matches("form[data-instant] select")) target.form.requestSubmit();
  });
}
// A slow form shows that it is under way.
addEventListener("submit", ({ submitter }) => submitter?.setAttribute("aria-busy", "true"));
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
});
// A page that is waiting for something looks again, unless its reader has begun to use it.
if (document.querySelector("[data-reload]")) {
  const timer = setTimeout(() => location.reload(), 8000);
  for (const kind of ["keydown", "pointerdown"]) addEventListener(kind, () => clearTimeout(timer));
}
