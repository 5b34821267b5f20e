// Sorting, searching and paging for each <table class="sortable">.
//
// Rows come from the table's body, where a cell's `data-value` is what it sorts by, or from the
// element that `data-rows` names: base64 of gzip of a JSON list of rows, each a list of values.
// A heading of class "number" sorts as numbers, and its `data-digits` rounds packed values.
// The `data-kind` of a heading says how packed text is shown: as a "clip" or a "name" (see
// clip_links.js), as "prose", in which backticks mark code, or as "codes", separated by spaces.
// A word of the search that is one of those codes finds only the rows that have it.
// Any element with `data-search` puts that text in the search box of the table `data-table`.

(() => {
  const PAGE_ROWS = 25;
  const words = new Intl.Collator("en", { numeric: true });
  const count = (number) => number.toLocaleString("en");

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  async function unpack(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }

  async function readRows(table, columns) {
    if (table.dataset.rows) {
      const packed = await unpack(document.getElementById(table.dataset.rows).textContent);
      return packed.map((values) => ({ values }));
    }
    const value = (cell, index) => {
      const text = cell.dataset.value ?? cell.textContent.trim();
      if (!columns[index].numeric) return text;
      const number = parseFloat(text.replaceAll(",", ""));
      return Number.isNaN(number) ? null : number;
    };
    return [...table.tBodies[0].rows].map((node) => ({ node, values: [...node.cells].map(value) }));
  }

  const KINDS = {
    clip: (text) => [clipLinks.link(text)],
    name: (text) => [clipLinks.name(text)],
    prose: (text) =>
      text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part)),
  };

  function draw(row, columns) {
    const cell = ({ numeric, digits, kind }, index) => {
      const value = row.values[index] ?? "";
      const text = value !== "" && digits ? value.toFixed(digits) : String(value);
      if (KINDS[kind]) return element("td", { className: `of-${kind}` }, ...KINDS[kind](text));
      return element("td", { className: numeric ? "number" : "", title: text }, text);
    };
    return row.node ?? element("tr", {}, ...columns.map(cell));
  }

  // Empty cells come last in both directions.
  function comparison(index, numeric, sign) {
    const compare = numeric ? (a, b) => a - b : words.compare;
    return (first, second) => {
      const [a, b] = [first.values[index] ?? "", second.values[index] ?? ""];
      return a === "" || b === "" ? (a === "") - (b === "") : sign * compare(a, b);
    };
  }

  function matching(rows, query, { column, codes }) {
    const terms = query.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => {
      row.text ??= row.values
        .filter((value) => typeof value === "string")
        .join("\n")
        .toLowerCase();
      const has = (code) => row.values[column].split(" ").includes(code);
      return terms.every((term) => row.text.includes(term) && (!codes.has(term) || has(term)));
    };
    return terms.length ? rows.filter(matches) : rows;
  }

  async function enhance(table) {
    const headings = [...table.tHead.rows[0].cells];
    const columns = headings.map((heading) => ({
      numeric: heading.classList.contains("number"),
      digits: heading.dataset.digits,
      kind: heading.dataset.kind,
    }));
    const rows = await readRows(table, columns);
    const column = columns.findIndex(({ kind }) => kind === "codes");
    const lists = new Set(column < 0 ? [] : rows.map((row) => row.values[column]));
    const codes = new Set([...lists].flatMap((list) => list.split(" ")));
    const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
    const status = element("output", {});
    const back = element("button", { type: "button" }, "Previous");
    const next = element("button", { type: "button" }, "Next");
    const tools = element("div", { className: "table-tools" }, search, status, back, next);
    (table.closest(".scroll") ?? table).before(tools);
    let [found, first] = [rows, 0];

    function show(from) {
      first = from;
      const page = found.slice(first, first + PAGE_ROWS);
      table.tBodies[0].replaceChildren(...page.map((row) => draw(row, columns)));
      status.value = page.length
        ? `${count(first + 1)}–${count(first + page.length)} of ${count(found.length)}`
        : "Nothing matches";
      back.disabled = first === 0;
      next.disabled = first + PAGE_ROWS >= found.length;
      back.hidden = next.hidden = rows.length <= PAGE_ROWS;
    }

    function refresh() {
      found = matching(rows, search.value, { column, codes });
      show(0);
    }

    headings.forEach((heading, index) => {
      const button = element("button", { type: "button" }, ...heading.childNodes);
      heading.append(button);
      heading.addEventListener("click", () => {
        const descending = heading.getAttribute("aria-sort") === "ascending";
        for (const other of headings) other.removeAttribute("aria-sort");
        heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
        rows.sort(comparison(index, columns[index].numeric, descending ? -1 : 1));
        refresh();
      });
    });
    for (const link of document.querySelectorAll("[data-search]")) {
      if (link.dataset.table !== table.id) continue;
      link.addEventListener("click", () => {
        search.value = link.dataset.search;
        refresh();
      });
    }
    search.addEventListener("input", refresh);
    back.addEventListener("click", () => show(first - PAGE_ROWS));
    next.addEventListener("click", () => show(first + PAGE_ROWS));
    show(0);
  }

  document.querySelectorAll("table.sortable").forEach(enhance);
})();
