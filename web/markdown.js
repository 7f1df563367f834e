// marked passes raw HTML on, so it is told to recognise none, and tags stay text.
marked.use({
  tokenizer: { html() {}, tag() {} },
  breaks: true,
  headerIds: false,
  mangle: false,
});

export function markdown(text) {
  // Nothing in a template loads or runs.
  const template = document.createElement("template");
  template.innerHTML = marked.parse(text);
  // Loading an image would send its address, which the model chose, to another site.
  for (const image of template.content.querySelectorAll("img")) {
    const link = document.createElement("a");
    link.setAttribute("href", image.getAttribute("src"));
    link.textContent = image.alt || "image";
    image.replaceWith(link);
  }
  for (const link of template.content.querySelectorAll("a")) {
    if (/^(https?:\/\/|mailto:)/i.test(link.getAttribute("href"))) {
      link.target = "_blank";
      link.rel = "noopener noreferrer";
    } else {
      link.replaceWith(...link.childNodes);
    }
  }
  return template.content;
}
