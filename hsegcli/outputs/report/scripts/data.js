// What Python put into the page, and how to unpack it.

export const page = JSON.parse(document.getElementById("data").textContent);

export function unpackText(packed) {
  const letters = atob(packed);
  const bytes = new Uint8Array(letters.length).map((_, index) => letters.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

export const unpack = async (packed) => JSON.parse(await unpackText(packed));

// One object for each row of a table.
export function records({ columns, rows }) {
  return rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
}
