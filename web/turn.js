import { markdown } from "./markdown.js";

const count = (number) => number.toLocaleString("en");
const wait = (seconds) => (seconds < 100 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`);

// One question and its answer, on the page.
export class Turn {
  content = "";
  reasoning = "";
  #tokens = 0;
  #firstAt;
  #lastAt;
  #notes = [];
  #drawTimer = null;

  constructor(log, question, fileNames) {
    this.log = log;
    this.element = document.getElementById("turn").content.firstElementChild.cloneNode(true);
    this.#part(".question p").textContent = question;
    for (const name of fileNames) {
      this.#part(".names").appendChild(document.createElement("li")).textContent = name;
    }
    this.#part(".status span").textContent = "Waiting";
    log.append(this.element);
    log.scrollTop = log.scrollHeight;
  }

  take({ read, total, secondsLeft, work, note, choices, usage, prefill, sources, looped }) {
    if (note) {
      const item = this.#part(".remarks").appendChild(document.createElement("li"));
      item.textContent = note.replace("use --memory notes", 'choose "Take notes"');
      return;
    }
    if (work) {
      Object.assign(this.#part("progress"), { max: work.total || 1, value: work.done, hidden: false });
      this.#part(".status span").textContent = `${count(work.done)} of ${count(work.total)} ${work.what}`;
      return;
    }
    sources?.forEach((source) => this.#cite(source));
    if (secondsLeft !== undefined) {
      if (secondsLeft >= 1) this.#part(".status span").append(`, about ${wait(secondsLeft)} left`);
      return;
    }
    Object.assign(this.#part("progress"), total ? { max: total, value: read } : {}, { hidden: !total });
    if (total) {
      this.#part(".status span").textContent = `Read ${count(read)} of ${count(total)} tokens`;
      return;
    }
    if (usage) {
      this.#tokens = usage.completion_tokens;
      const cached = usage.prompt_tokens_details.cached_tokens;
      this.#notes.push(`prompt of ${count(usage.prompt_tokens)}, ${count(cached)} from the cache`);
      if (prefill.mode === "sparse") this.#notes.push(`sparse: ${count(prefill.kept.at(-1))} read in full`);
    }
    for (const { delta, finish_reason } of choices) {
      this.content += delta.content ?? "";
      this.reasoning += delta.reasoning_content ?? "";
      if (finish_reason === "length") this.#notes.push(looped ? "stopped, since the model had fallen into a loop" : "the context is full: start a new chat");
      this.#tokens += 1;
      this.#lastAt = performance.now();
      this.#firstAt ??= this.#lastAt;
    }
    // The page shares its processor with the model.
    this.#drawTimer ??= setTimeout(() => this.#draw(), 80);
  }

  end(note) {
    if (note) this.#notes.push(note);
    this.#part("progress").hidden = true;
    this.#draw();
  }

  #cite({ path, start_line, end_line, page, text }) {
    const lines = start_line === end_line ? `line ${start_line}` : `lines ${start_line}–${end_line}`;
    const details = this.#part(".sources").appendChild(document.createElement("li")).appendChild(document.createElement("details"));
    details.appendChild(document.createElement("summary")).textContent = `${path}, ${page ? `page ${page}` : lines}`;
    details.appendChild(document.createElement("p")).textContent = text;
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }

  #draw() {
    clearTimeout(this.#drawTimer);
    this.#drawTimer = null;
    const log = this.log;
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
    this.#part(".thinking").hidden = !this.reasoning;
    const thoughts = this.#part(".thinking p");
    thoughts.append(this.reasoning.slice(thoughts.textContent.length));
    // Finished blocks stay as they are, so that a reader can select them meanwhile.
    const text = this.#part(".text");
    const blocks = [...markdown(this.content).childNodes];
    let kept = 0;
    while (blocks[kept]?.isEqualNode(text.childNodes[kept] ?? null)) kept += 1;
    while (text.childNodes.length > kept) text.lastChild.remove();
    text.append(...blocks.slice(kept));
    const seconds = (this.#lastAt - this.#firstAt) / 1000;
    const rate = seconds > 0 ? [`${((this.#tokens - 1) / seconds).toFixed(1)} tokens a second`] : [];
    this.#part(".status span").textContent = [...rate, ...this.#notes].join(" · ");
    if (follows) log.scrollTop = log.scrollHeight;
  }
}
