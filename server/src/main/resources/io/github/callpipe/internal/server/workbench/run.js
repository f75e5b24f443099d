// Running the work, and what came of it.

import {$, api, ask, element, rowsTable, say, send} from './common.js';
import {gaps, work} from './form.js';

const POLL_MILLIS = 150;
let running = false;
let started;

export const isRunning = () => running;

export function clearOutcome() {
  $('outcome').hidden = true;
  ['messages', 'results-part', 'rejects-part'].forEach(id => $(id).replaceChildren());
}

function busy(on) {
  running = on;
  $('run').disabled = $('dry-run').disabled = on;
  $('stop').hidden = $('progress').hidden = !on;
  $('stop').textContent = 'Stop';
  $('progress').removeAttribute('value');
  $('progress-text').textContent = on ? 'Running…' : '';
  $(on ? 'stop' : 'run').focus({preventScroll: true});
}

function verdict(text, tone) {
  say('verdict', text, tone);
  $('outcome').hidden = false;
  $('outcome').scrollIntoView({block: 'nearest'});
}

async function run(dry) {
  if (running || !$('work').reportValidity()) {
    return;
  }
  clearOutcome();
  if (gaps().length > 0) {
    verdict(`Choose a field or type a value for ${gaps().join(', ')}. Nothing was run.`, 'bad');
    return;
  }
  busy(true);
  let id;
  try {
    started = api('runs', {...work(), 'dry-run': dry || undefined});
    ({id} = await started);
    showOutcome(id, await follow(id), dry);
  } catch (error) {
    verdict(error.message + (id ? '\nThe run had begun, so part of its work may be committed.' : ''), 'bad');
  } finally {
    busy(false);
  }
}

async function follow(id) {
  for (;;) {
    // A busy server turns the question away, and the run goes on.
    const state = await api(`runs/${id}`).catch(error => (error.status === 503 ? null : Promise.reject(error)));
    if (state && state.state !== 'running') {
      return state;
    }
    if (state?.rows > 0) {
      $('progress-text').textContent = `${state.rows.toLocaleString('en')} rows`;
    }
    if (state?.share >= 0) {
      $('progress').value = state.share;
    }
    await new Promise(resolve => setTimeout(resolve, POLL_MILLIS));
  }
}

function showOutcome(id, {state, message, messages, results, rejects}, dry) {
  $('messages').replaceChildren(...messages.map(text => element('li', {}, text)));
  if (state === 'done' || results.count > 0) {
    showRows(id, 'results', 'Results', results);
  }
  if (rejects?.count > 0) {
    showRows(id, 'rejects', 'Rejects', rejects);
  }
  verdict(
    state === 'done' && dry ? `Dry run, rolled back: ${message}` : message,
    state === 'failed' ? 'bad' : state === 'stopped' || rejects?.count > 0 ? 'warn' : 'good');
}

function showRows(id, name, title, part) {
  const count = `${part.count.toLocaleString('en')} row${part.count === 1 ? '' : 's'}`;
  const empty = part.count === 0 || part.fields.length === 0;
  $(`${name}-part`).replaceChildren(
    element('div', {className: 'bar'},
      element('h2', {}, title),
      element('span', {className: 'quiet'},
        empty ? 'The call gave nothing to show.' : part.count > part.rows.length ? `The first ${part.rows.length} of ${count}` : count),
      empty ? null : element('button', {type: 'button', id: `download-${name}`, onclick: () => download(id, `${name}.csv`)}, 'Download CSV')),
    element('div', {className: 'scroll', tabIndex: 0, role: 'region', ariaLabel: title}, empty ? null : rowsTable(part)));
}

// A plain link could not send the token.
async function download(id, name) {
  try {
    const href = URL.createObjectURL(await (await send(`runs/${id}/${name}`)).blob());
    element('a', {href, download: name}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    verdict(error.message, 'bad');
  }
}

async function copy(form, title) {
  try {
    const text = (await api('export', work()))[form];
    $('export-title').textContent = title;
    $('export-text').textContent = text;
    $('export-state').textContent = await navigator.clipboard.writeText(text).then(() => 'Copied.', () => 'Select the text to copy it.');
    ask('export');
  } catch (error) {
    verdict(error.message, 'bad');
  }
}

$('work').onsubmit = event => {
  event.preventDefault();
  run(false);
};
// Enter in a box must not commit anything by accident.
$('work').onkeydown = event => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    run(false);
  } else if (event.key === 'Enter' && event.target.matches('input')) {
    event.preventDefault();
  }
};
$('dry-run').onclick = () => run(true);
$('stop').onclick = async () => {
  $('stop').textContent = 'Stop at once';
  try {
    await api(`runs/${(await started).id}/stop`, {});
  } catch (error) {
    verdict(error.message, 'bad');
  }
};
$('as-command').onclick = () => copy('command', 'The same work as a command');
$('as-job').onclick = () => copy('job', 'The same work as a job file');
window.onbeforeunload = event => (running ? event.preventDefault() : undefined);
