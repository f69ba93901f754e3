// Keeps the address on the result that is being read, and opens the result that an address names.
import { all, one } from './dom.ts';

/** As earlier releases linked to a result. */
const BY_POSITION = /^result-(\d+)$/;

const pointAt = (id: string | undefined) => history.replaceState(null, '', id ? `#${id}` : location.href.split('#')[0]);

export function setUpLinks(showAll: () => void): void {
  function reveal(hash: string) {
    const [, position] = BY_POSITION.exec(hash.slice(1)) ?? [];
    const result = position
      ? one(document, `[data-position="${position}"]`)
      : document.getElementById(decoded(hash.slice(1)));
    if (!(result instanceof HTMLDetailsElement)) return;
    if (result.hidden) showAll();
    result.open = true;
    pointAt(result.id);
    result.scrollIntoView();
    one(result, 'summary').focus();
  }

  for (const result of all(document, '.result') as HTMLDetailsElement[]) {
    one(result, 'summary').addEventListener('click', () => {
      if (!result.open) pointAt(result.id);
      else if (location.hash === `#${result.id}`) pointAt(undefined);
    });
  }
  // A link to where the address already points changes no hash.
  document.addEventListener('click', ({ target }) => {
    if ((target as HTMLElement).closest('a')?.href === location.href) reveal(location.hash);
  });
  window.addEventListener('hashchange', () => reveal(location.hash));
  reveal(location.hash);
}

/** A chat or a tracker may have escaped the link. */
const decoded = (id: string) =>
  id.replace(/%([\da-f]{2})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
