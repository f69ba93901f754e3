// Narrows the results to one verdict, and to those that have every word of a search.
import { all, one } from './dom.ts';

/** Gives what shows them all again. */
export function setUpFilter(): () => void {
  const search = one(document, '.search input') as HTMLInputElement;
  const buttons = all(document, '.verdicts button');
  const results = all(document, '.result').map((result) => ({
    result,
    verdict: result.closest<HTMLElement>('.group')!.dataset.verdict,
    text: `${one(result, 'summary').textContent} ${result.dataset.words}`.toLowerCase(),
  }));
  let wanted: string | undefined;

  function narrow(chosen: string | undefined) {
    wanted = chosen;
    const words = search.value.toLowerCase().split(/\s+/);
    for (const button of buttons) button.ariaPressed = String(button.dataset.verdict === wanted);
    for (const { result, verdict, text } of results)
      result.hidden = (wanted ?? verdict) !== verdict || !words.every((word) => text.includes(word));
    for (const group of all(document, '.group')) group.hidden = !group.querySelector('.result:not([hidden])');
    const isNarrowed = wanted !== undefined || search.value.trim() !== '';
    for (const table of all(document, '.comparison')) table.hidden = isNarrowed;
    const shown = results.filter(({ result }) => !result.hidden).length;
    one(document, '.search output').textContent = isNarrowed ? `${shown} of ${results.length} results` : '';
  }

  search.addEventListener('input', () => narrow(wanted));
  for (const button of buttons) {
    const { verdict } = button.dataset;
    button.addEventListener('click', () => narrow(verdict === wanted ? undefined : verdict));
  }
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    search.focus();
  });
  return () => {
    search.value = '';
    narrow(undefined);
  };
}
