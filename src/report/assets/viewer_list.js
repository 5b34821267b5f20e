// The list of a page's shows, and its search.

export class ShowList {
  constructor(choice, search, shows, select) {
    Object.assign(this, { choice, search, shows, options: [...choice.options] });
    choice.addEventListener("change", () => select(Number(choice.value)));
    search.addEventListener("input", () => {
      const found = this.narrow();
      if (found.length && !found.includes(this.index)) select(found[0]);
    });
  }

  // Keeps the shows that have every word of the search, and returns their numbers.
  narrow() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const found = [...this.shows.keys()].filter((index) => {
      const text = `${this.shows[index].title}\n${this.shows[index].caption}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const options = found.map((index) => this.options[index]);
    this.choice.replaceChildren(...(found.length ? options : [new Option("Nothing matches")]));
    this.choice.disabled = !found.length;
    if (found.includes(this.index)) this.choice.value = this.index;
    return found;
  }

  // A link may lead to a show that the search hides.
  point(index) {
    this.index = index;
    if (!this.options[index]?.parentNode) {
      this.search.value = "";
      this.narrow();
    }
    this.choice.value = index;
  }
}
