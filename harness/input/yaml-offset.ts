import { type Document, isNode } from 'yaml';

/** Where in its text a document has this path, or else the nearest part of it that exists. */
export function offsetOf(document: Document, path: PropertyKey[]): number {
  const node = path.length > 0 ? document.getIn(path, true) : document.contents;
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}
