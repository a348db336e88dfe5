// A button that copies each block of code. The clipboard is closed to a page that came by plain HTTP.
if (navigator.clipboard) {
  const { copy, copied } = document.body.dataset;
  for (const code of document.querySelectorAll("div.highlight > pre:not(.output pre)")) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "glm-copy", textContent: copy });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = copied;
      setTimeout(() => (button.textContent = copy), 1500);
    });
    code.after(button);
  }
}
