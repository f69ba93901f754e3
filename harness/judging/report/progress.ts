import { createLogUpdate } from 'log-update';
import { painter, plainButPainted, wantsColour } from './colour.ts';
import { plainLine } from './plain-text.ts';
import { duration } from './wording.ts';

const REDRAW_MS = 250;
const PLAIN_STATUS_MS = 60_000;

export interface Progress {
  /** Stays on the screen. It may have several lines. */
  note(line: string): void;
  started(key: string, title: string): void;
  /** What the task is doing now. Only a terminal shows it. */
  step(key: string, text: string): void;
  /** Replaces the task's live line with text that stays, such as that of `formatResult`. */
  finished(key: string, line: string): void;
  /** The bottom line on a terminal; elsewhere printed at most once a minute. */
  status(text: string): void;
  /** Erases the live lines. Notes are still printed afterwards. */
  stop(): void;
}

type Output = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

export function createProgress(stream: Output, { env = process.env, now = () => performance.now() } = {}): Progress {
  const colour = wantsColour(stream, env);
  const live = stream.isTTY && env.TERM !== 'dumb' && (!env.CI || env.CI === 'false');
  return live ? liveProgress(stream, colour, now) : plainProgress(stream, colour, now);
}

function plainProgress(stream: Output, colour: boolean, now: () => number): Progress {
  const note = (text: string) => void stream.write(`${plainButPainted(text, colour)}\n`);
  let statusAt = -Infinity;
  return {
    note,
    started: (_, title) => note(`started  ${title}`),
    step() {},
    finished: (_, line) => note(line),
    status(text) {
      if (!text || now() - statusAt < PLAIN_STATUS_MS) return;
      statusAt = now();
      note(text);
    },
    stop() {},
  };
}

function liveProgress(stream: Output, colour: boolean, now: () => number): Progress {
  // Hiding the cursor would install signal handlers, and leave it hidden after a SIGKILL.
  const update = createLogUpdate(stream, { showCursor: true });
  const paint = painter(colour);
  const tasks = new Map<string, { title: string; step: string; since: number }>();
  const timer = setInterval(draw, REDRAW_MS).unref();
  let status = '';
  let stopped = false;

  function draw() {
    if (stopped) return;
    const room = (stream.columns || 80) - 1;
    const lines = [...tasks.values()].map(({ title, step, since }) => {
      const head = plainLine(`${duration((now() - since) / 1000).padStart(7)}  ${title}`).slice(0, room);
      return head + paint('faint', plainLine(step && `  ${step}`).slice(0, room - head.length));
    });
    if (status) lines.push(plainLine(status).slice(0, room));
    if (lines.length > 0) update(lines.join('\n'));
    else update.clear();
  }

  function note(text: string) {
    if (!stopped) update.clear();
    stream.write(`${plainButPainted(text, colour)}\n`);
    draw();
  }

  return {
    note,
    started(key, title) {
      tasks.set(key, { title, step: '', since: now() });
      draw();
    },
    step(key, text) {
      const task = tasks.get(key);
      if (task) task.step = text;
      draw();
    },
    finished(key, line) {
      tasks.delete(key);
      note(line);
    },
    status(text) {
      status = text;
      draw();
    },
    stop() {
      if (!stopped) update.clear();
      stopped = true;
      clearInterval(timer);
    },
  };
}
