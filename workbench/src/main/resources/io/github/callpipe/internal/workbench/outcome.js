// Shows a run as the server tells of it.

import {download} from './api.js';
import {$, button, count, element, moment, rowsTable, say} from './dom.js';
import {linkToRun} from './preview.js';
import {rejectsTable} from './rejects.js';

/** A button that would do work twice appears under a pointer that may still be clicking. */
const ARMING_MILLIS = 500;
const TONES = {asking: 'warn', stopped: 'warn', refused: 'bad', failed: 'bad', done: 'good'};

export const toneOf = run => (run.state === 'done' && run.counts.rejects > 0 ? 'warn' : (TONES[run.state] ?? 'busy'));

export const isOver = run => 'message' in run;

export function progressOf({state, file, rows, total}) {
  if (state === 'reading') {
    return `Reading the file: ${count(rows, 'row')}`;
  }
  return file && total !== null ? `${rows.toLocaleString('en')} of ${count(total, 'row')}` : '';
}

/** The focus never passes by itself to a button that would run something. */
export function park() {
  if (document.activeElement.matches('button')) {
    $('outcome-title').focus({preventScroll: true});
  }
}

function clear() {
  for (const id of [
    'silence',
    'verdict',
    'account',
    'offers',
    'offers-hint',
    'notes',
    'results-part',
    'rejects-part',
  ]) {
    $(id).replaceChildren();
  }
  $('forget').hidden = true;
  $('retrying').hidden = true;
}

export function hideOutcome() {
  $('outcome').hidden = true;
}

/** Until the server has told of the run. */
export function showWaiting() {
  clear();
  $('outcome').hidden = false;
  $('under-way').hidden = false;
  $('outcome-input').textContent = '';
  $('stop').textContent = 'Stop';
  $('progress').removeAttribute('value');
  $('progress-text').textContent = '';
  $('outcome').scrollIntoView({block: 'nearest'});
}

export function showSilence(text) {
  $('silence').replaceChildren(...(text ? [text] : []));
}

export function showVerdict(text, tone) {
  if (document.activeElement === $('stop')) {
    park();
  }
  $('under-way').hidden = true;
  say('verdict', text, tone);
}

function showRows(run, name, title, table) {
  const part = run[name];
  const isEmpty = part.count === 0 || part.fields.length === 0;
  const size = `${part.count > part.rows.length ? `The first ${part.rows.length} of ` : ''}${count(part.count, 'row')}`;
  const save = format => () => download(run.id, `${name}.${format}`).catch(error => showSilence(error.message));
  const downloads = [
    button('Download xlsx', save('xlsx'), {id: `download-${name}`}),
    button('CSV', save('csv'), {id: `download-${name}-csv`, ariaLabel: `Download the ${name} as CSV`}),
  ];
  $(`${name}-part`).replaceChildren(
    element(
      'div',
      {className: 'bar'},
      element('h3', {}, title),
      element('span', {className: 'quiet'}, isEmpty ? 'There is nothing to show.' : size),
      ...(isEmpty ? [] : downloads),
    ),
    isEmpty ? '' : table(title, part),
  );
}

function hintFor(offers) {
  return offers.some(offer => offer.kind === 'resume-other')
    ? 'That run resumes with the settings that it had. The other buttons use the settings of this run.'
    : 'That uses the input and the settings of this run. To use later changes, press Run.';
}

function offerButton({kind, label}, choose) {
  const made = button(label, () => choose(kind), {
    id: `offer-${kind}`,
    className: kind === 'again' ? 'danger' : '',
    disabled: true,
  });
  setTimeout(() => made.removeAttribute('disabled'), ARMING_MILLIS);
  return made;
}

/** choose: takes the kind of the offer that the user has pressed. */
export function showRun(run, choose) {
  showSilence('');
  $('outcome-input').textContent = [run.dry && 'Dry run', moment(run.time), run.input].filter(Boolean).join(' · ');
  $('notes').replaceChildren(...run.notes.map(text => element('li', {}, text)));
  if (!isOver(run)) {
    $('stop').textContent = run.state === 'stopping' ? 'Stop at once' : 'Stop';
    $('progress-text').textContent = progressOf(run) || (run.state === 'stopping' ? 'Stopping…' : 'Running…');
    if (run.file && run.total > 0) {
      $('progress').value = run.rows / run.total;
    }
    return;
  }
  showVerdict(run.message, toneOf(run));
  if (!run.dry && run.state !== 'asking' && run.state !== 'refused') {
    $('earlier').replaceChildren();
  }
  $('verdict').append(...(run.other_run ? [' ', linkToRun(run.other_run)] : []));
  $('account').replaceChildren(...run.account.map(text => element('li', {}, text)));
  $('forget').hidden = false;
  $('offers').replaceChildren(...run.offers.map(offer => offerButton(offer, choose)));
  $('offers-hint').textContent = run.offers.length > 0 ? hintFor(run.offers) : '';
  if (run.state === 'done' || run.results.count > 0) {
    showRows(run, 'results', 'Results', rowsTable);
  }
  if (run.rejects.count > 0) {
    showRows(run, 'rejects', 'Rejects', run.dry ? rowsTable : rejectsTable);
    $('retrying').hidden = run.dry;
  }
  if (document.activeElement === $('outcome-title') || $('outcome').getBoundingClientRect().top < innerHeight) {
    $('verdict').scrollIntoView({block: 'nearest'});
  }
}
