declare module 'hpack.js/lib/hpack/huffman.js' {
  const huffman: { encode: [bits: number, code: number][] };
  export default huffman;
}

declare module 'hpack.js/lib/hpack/static-table.js' {
  const staticTable: { table: { name: string; value: string }[] };
  export default staticTable;
}
