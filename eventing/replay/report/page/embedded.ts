// The build replaces this module by the values that it exports.
import { readFileSync } from 'node:fs';

const read = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8');

export const MARKUP = read('body.html');
export const STYLE = read('style.css');
export const SCRIPT = ['timeline.js', 'events.js', 'main.js'].map(read).join('\n');
