export const all = (parent: ParentNode, selector: string) => [...parent.querySelectorAll<HTMLElement>(selector)];
export const one = (parent: ParentNode, selector: string) => parent.querySelector<HTMLElement>(selector)!;
export const numberOf = (element: HTMLElement, name: string) => Number(element.dataset[name]);

export function element(tag: string, className: string, ...content: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}
