import { CHARTS } from './charts.ts';
import { COLOURS } from './colours.ts';
import { GRID } from './grid.ts';
import { PAGE } from './page.ts';
import { RESULT } from './result.ts';
import { TIMELINE } from './timeline.ts';

export const STYLE = [COLOURS, PAGE, RESULT, TIMELINE, CHARTS, GRID].join('');
