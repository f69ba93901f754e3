// `check` and `report` copy the histories that they drew from, so that their own output can be reported again in full.
import { constants } from 'node:fs';
import { copyFile, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../errors.ts';
import { segmentName, segmentsAmong } from '../history/segments.ts';
import { byNumber } from '../judging/report/wording.ts';

/** Where `report` puts them, each in a numbered folder. */
const JOINED = 'histories';

/** The histories that an earlier `report` joined into this folder. Each has only some of its results. */
export async function joinedHistoriesIn(folder: string): Promise<string[]> {
  const names = await readdir(join(folder, JOINED)).catch(() => []);
  return names
    .filter((name) => /^\d+$/.test(name))
    .sort(byNumber)
    .map((name) => join(folder, JOINED, name));
}

/** The reports are whole without the copies, so one that fails is only a warning. */
export async function copyHistories(histories: string[], out: string, { joined }: { joined: boolean }): Promise<void> {
  for (const [index, history] of histories.entries()) {
    const copy = joined ? join(out, JOINED, String(index + 1)) : join(out, 'history');
    const draft = `${copy}.partial`;
    try {
      await mkdir(draft, { recursive: true });
      for (const name of segmentsAmong(await readdir(history)).map(segmentName))
        await copyFile(join(history, name), join(draft, name), constants.COPYFILE_FICLONE);
      await rename(draft, copy);
    } catch (error) {
      await rm(draft, { recursive: true, force: true }).catch(() => {});
      console.error(
        `warning: a later report of ${out} will lack timelines, as ${history} could not be copied: ${messageOf(error)}`,
      );
    }
  }
}
