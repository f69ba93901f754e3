// The little of the DOM that the page's script uses. TypeScript's own DOM library cannot be loaded for one file:
// it would declare `document` and the browser's `fetch` and timers for all the Node code too.

export interface PageEvent {
  target: Element;
  key: string;
  ctrlKey: boolean;
  metaKey: boolean;
  altKey: boolean;
  clientX: number;
  deltaY: number;
  preventDefault(): void;
}

interface Target {
  addEventListener(type: string, listener: (event: PageEvent) => void, options?: { passive: boolean }): void;
}

interface Parent {
  querySelector(selector: string): Element | null;
  querySelectorAll(selector: string): Iterable<Element>;
}

export interface Element extends Target, Parent {
  textContent: string;
  title: string;
  value: string;
  checked: boolean;
  hidden: boolean;
  open: boolean;
  dataset: Record<string, string | undefined>;
  style: { setProperty(name: string, value: string): void };
  classList: { toggle(name: string, on: boolean): void };
  scrollLeft: number;
  scrollTop: number;
  clientWidth: number;
  clientHeight: number;
  offsetWidth: number;
  offsetTop: number;
  closest(selector: string): Element | null;
  getBoundingClientRect(): { left: number };
  replaceChildren(...children: Element[]): void;
  focus(options?: { preventScroll: boolean }): void;
}

export interface Browser extends Target {
  document: Parent & Target & { createElement(tag: string): Element; getElementById(id: string): Element | null };
  location: { hash: string };
  ResizeObserver: new (changed: () => void) => { observe(element: Element): void };
}
