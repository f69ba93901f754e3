/** A click that moves no further than this is not a drag. */
const DRAG_PIXELS = 4;

/** Dragging the canvas with a mouse scrolls its viewport, as a finger already does. */
export function panByDragging(viewport: HTMLElement, canvas: HTMLElement): void {
  let grip: { x: number; y: number; left: number; top: number } | undefined;
  // Otherwise a drag would select text, and choose the bar that it began on.
  canvas.addEventListener('mousedown', (event) => event.preventDefault());
  canvas.addEventListener('pointerdown', ({ pointerType, button, x, y }) => {
    if (pointerType === 'mouse' && button === 0) grip = { x, y, left: viewport.scrollLeft, top: viewport.scrollTop };
  });
  canvas.addEventListener('pointermove', ({ pointerId, buttons, x, y }) => {
    if (buttons === 0) grip = undefined;
    if (!grip || (!canvas.hasPointerCapture(pointerId) && Math.hypot(x - grip.x, y - grip.y) <= DRAG_PIXELS)) return;
    // This also keeps the click that ends the drag from a bar.
    canvas.setPointerCapture(pointerId);
    canvas.classList.add('panning');
    viewport.scrollTo(grip.left + grip.x - x, grip.top + grip.y - y);
  });
  canvas.addEventListener('lostpointercapture', () => canvas.classList.remove('panning'));
}
