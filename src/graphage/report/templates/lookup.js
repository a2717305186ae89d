// The tables of nodes and edges, searched by label. Labels enter the page only as textContent.
function setUpLookup(tables, ringNodes) {
  const [lookup, search, matches, rows, more] =
    ["lookup", "search", "matches", "rows", "more"].map((id) => document.getElementById(id));
  const firstRows = 12;
  const number = (count) => count.toLocaleString("en");
  let limit = firstRows;

  function line(tag, cells, table) {
    const row = document.createElement("tr");
    cells.forEach((text, column) => {
      const cell = row.appendChild(document.createElement(tag));
      cell.textContent = text;
      if (column < table.labelColumns) cell.className = "words";
    });
    return row;
  }

  function show() {
    const kind = lookup.querySelector("[name=table]:checked").value, table = tables[kind];
    const wanted = search.value.trim().toLowerCase(), held = table.columns[0].length;
    const labelColumns = table.columns.slice(0, table.labelColumns);
    const exact = [], partial = [];
    for (let row = 0; row < held; row++) {
      const labels = labelColumns.map((column) => column[row].toLowerCase());
      if (labels.includes(wanted)) exact.push(row);
      else if (labels.some((label) => label.includes(wanted))) partial.push(row);
    }
    const found = [...exact, ...partial];
    rows.tHead.replaceChildren(line("th", table.names.map((name) => name.replaceAll("_", " ")), table));
    rows.tBodies[0].replaceChildren(
      ...found.slice(0, limit).map((row) => line("td", table.columns.map((column) => column[row]), table)));
    more.hidden = found.length <= limit;
    const count = wanted ? `Matches: ${number(found.length)} of ${number(held)} ${kind}.` : `${number(held)} ${kind}, oldest first.`;
    const sample = ` This page holds the ${number(table.oldest)} oldest of the ${number(table.total)} and an even sample of the rest; the tables that graphage writes hold them all.`;
    matches.textContent = count + (held < table.total ? sample : "");
  }

  lookup.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    limit = firstRows;
    show();
    ringNodes((label) => wanted !== "" && label.toLowerCase().includes(wanted));
  });
  more.addEventListener("click", () => { limit *= 4; show(); });
  lookup.hidden = false;
  show();
}
