// The search, its answer and the tables of nodes and edges. Labels enter the page only as textContent.
function setUpLookup({ tables, drawing }) {
  const [finder, search, answer, lookup, matches, rows, more, meanings] =
    ["finder", "search", "answer", "lookup", "matches", "rows", "more", "meanings"].map((id) => document.getElementById(id));
  const firstRows = innerWidth < 600 ? 4 : 12, mostRinged = 20;
  const number = (count) => count.toLocaleString("en");
  const folded = (text) => text.normalize().toLowerCase();
  const rowOf = new Map(tables.nodes.columns[0].map((label, row) => [label, row]));
  const labels = [...new Set([...rowOf.keys(), ...drawing.labels])];
  let limit = firstRows, wanted = "", found = [];

  function add(parent, tag, text) {
    const child = parent.appendChild(document.createElement(tag));
    child.textContent = text;
    return child;
  }

  function describe(label) {
    const cell = (name) => tables.nodes.columns[tables.nodes.names.indexOf(name)]?.[rowOf.get(label)];
    const kind = ["time", "time_ago", "rank"].find(cell);
    if (!kind) return label;
    const [value, low, high] = ["", "_low", "_high"].map((end) => cell(kind + end));
    const isExact = kind !== "rank" && cell("dated") === "yes" && low === high;
    const range = low && low !== high ? ` (90%: ${low} to ${high})` : "";
    return `${label}: ${kind === "rank" ? "rank " : isExact ? "" : "about "}${value}${range}`;
  }

  // A label that is spelled out in full is meant alone, however many others contain it.
  function findNodes() {
    const tests = [
      (label) => label === search.value.trim(),
      (label) => folded(label).trim() === wanted,
      (label) => folded(label).includes(wanted),
    ];
    return wanted ? tests.map((test) => labels.filter(test)).find((some) => some.length) ?? [] : [];
  }

  function sayWhere(stateOf) {
    const count = (state) => found.filter((label) => stateOf(label) === state).length;
    const places = {
      there: "Ringed in the picture.",
      later: "It has not appeared yet at this point; a dotted ring marks its place.",
      undrawn: "It is not drawn, as the picture shows a sample.",
    };
    if (found.length === 1) {
      const hasEdges = tables.nodes.columns[tables.nodes.names.indexOf("rank")][rowOf.get(found[0])] !== "";
      answer.textContent = `${describe(found[0])}. ${hasEdges ? places[stateOf(found[0])] : "It has no edges, so it is not drawn."}`;
    } else if (found.length > mostRinged) {
      answer.textContent = `${number(found.length)} labels contain this, too many to ring; type more.`;
    } else if (found.length) {
      const parts = [["there", "ringed"], ["later", "not there yet"], ["undrawn", "not drawn"]];
      const said = parts.filter(([state]) => count(state)).map(([state, words]) => `${count(state)} ${words}`);
      answer.textContent = `${found.length} labels contain this: ${said.join(", ")}.`;
    } else if (wanted && labels.length < tables.nodes.total) {
      answer.textContent = `No such label among the ${number(labels.length)} of ${number(tables.nodes.total)} nodes that this page holds.`;
    } else {
      answer.textContent = wanted ? "No node has such a label." : "Point at a node, or tap it, to see its name.";
    }
  }

  function showTable() {
    const kind = lookup.querySelector("[name=table]:checked").value, table = tables[kind];
    const held = table.columns[0].length, names = table.names.map((name) => name.replaceAll("_", " "));
    const exact = [], partial = [];
    for (let row = 0; row < held; row++) {
      const ends = table.columns.slice(0, table.labelColumns).map((column) => folded(column[row]));
      if (ends.includes(wanted)) exact.push(row);
      else if (ends.some((label) => label.includes(wanted))) partial.push(row);
    }
    const chosen = [...exact, ...partial];
    function addLine(part, tag, texts) {
      const line = add(part, "tr", "");
      texts.forEach((text, column) => {
        const cell = add(line, tag, text);
        cell.dataset.name = names[column];
        if (column < table.labelColumns) cell.className = "words";
      });
    }
    for (const part of [rows.tHead, rows.tBodies[0], meanings]) part.replaceChildren();
    addLine(rows.tHead, "th", names);
    for (const row of chosen.slice(0, limit)) addLine(rows.tBodies[0], "td", table.columns.map((column) => column[row]));
    for (const [name, meaning] of table.meanings) {
      const entry = add(meanings, "div", "");
      add(entry, "dt", name);
      add(entry, "dd", meaning);
    }
    more.hidden = chosen.length <= limit;
    const count = wanted ? `Matches: ${number(chosen.length)} of ${number(held)} ${kind}.` : `${number(held)} ${kind}, oldest first.`;
    const sample = ` This page holds the ${number(table.oldest)} oldest of the ${number(table.total)} and an even sample of the rest; the tables that graphage writes hold them all.`;
    matches.textContent = count + (held < table.total ? sample : "");
    fitTables();
  }

  const ring = setUpReplay(drawing, describe, sayWhere);

  function update() {
    wanted = folded(search.value.trim());
    found = findNodes();
    limit = firstRows;
    showTable();
    ring(found.length <= mostRinged ? found : []);
  }

  for (const part of [finder, lookup]) {
    part.addEventListener("input", update);
    part.hidden = false;
  }
  more.addEventListener("click", () => { limit *= 4; showTable(); });
  // After Back, a browser may restore the controls without a word to the script.
  addEventListener("pageshow", () => setTimeout(update));
  update();
}
