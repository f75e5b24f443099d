// The list of recent runs.

import {current, href} from './address.js';
import {api, download} from './api.js';
import {$, button, count, element, moment, say} from './dom.js';
import {progressOf, toneOf} from './outcome.js';

const POLL_MILLIS = 1000;
const STATES = {asking: 'not begun'};
let timer;
let shown = '';

function downloadButton(run, name) {
  const save = () => download(run.id, `${name}.xlsx`).catch(error => say('recent-state', error.message, 'bad'));
  const text = count(run.counts[name], name.slice(0, -1));
  return run.counts[name] === 0 || (name === 'results' && !run.file && run.state !== 'done')
    ? null
    : button(`↓ ${text}`, save, {id: `${name}-${run.id}`, className: 'small', ariaLabel: `Download ${text}`});
}

function item(run) {
  const link = element('a', {id: `run-${run.id}`, href: href(run, run.id)}, run.name);
  link.ariaCurrent = run.id === current().run ? 'true' : null;
  return element(
    'li',
    {className: 'bar'},
    element('span', {className: `state ${toneOf(run)}`}, STATES[run.state] ?? run.state),
    link,
    element(
      'span',
      {className: 'quiet'},
      [moment(run.time), run.dry && 'dry run', run.input, progressOf(run)].filter(Boolean).join(' · '),
    ),
    downloadButton(run, 'results'),
    downloadButton(run, 'rejects'),
  );
}

function show(runs) {
  const state = JSON.stringify([runs, current().run]);
  if (state !== shown) {
    shown = state;
    const focused = $('runs').contains(document.activeElement) ? document.activeElement.id : null;
    $('recent').hidden = runs.length === 0;
    $('runs').replaceChildren(...runs.map(item));
    $(focused)?.focus({preventScroll: true});
  }
}

export async function refreshRecent() {
  let again = true;
  try {
    const runs = await api('runs', undefined, 10 * POLL_MILLIS);
    show(runs);
    again = runs.some(run => toneOf(run) === 'busy');
  } catch {
    // The run that is shown, or the next press of a button, says that the server is silent.
  }
  clearTimeout(timer);
  timer = again && setTimeout(refreshRecent, POLL_MILLIS);
}

addEventListener('focus', refreshRecent);
