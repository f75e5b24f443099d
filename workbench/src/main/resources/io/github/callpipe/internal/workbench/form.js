// The form of one routine or job, and the work that its parts amount to.

import {api} from './api.js';
import {$, element, say, showAll} from './dom.js';
import {filledEditors, Question} from './editors.js';
import {resultSettings, showResult} from './fields.js';
import {fileFields, fileInput, hasFile, onFileChange, useFile} from './file.js';
import {runSettings, showOptions} from './options.js';
import {parameters, showParameters} from './parameters.js';

let target = null;
let described = null;

/** The fields that the parameters were laid out for, as JSON; null while that is being done. */
let laidOutFor = null;
let layouts = 0;

export const description = () => described;

/** The whole form has changed, as if by the user's hand. */
const announce = () => $('work').dispatchEvent(new Event('change'));

async function layOut() {
  const fields = fileFields();
  const layout = ++layouts;
  $('parameters').hidden = hasFile() && fields === null;
  $('shaping').hidden = described.kind === 'job' && !hasFile();
  showOptions();
  if (!$('parameters').hidden && laidOutFor !== JSON.stringify(fields)) {
    laidOutFor = null;
    const matched = fields === null ? described : await api('describe', {...target, fields});
    if (layout !== layouts) {
      return;
    }
    showParameters(matched, fields);
    laidOutFor = JSON.stringify(fields);
  }
  announce();
}

/** Resolves to false if another has been chosen meanwhile. A file does not follow the user to another routine. */
export async function showForm(chosen) {
  target = chosen;
  described = null;
  $('work').hidden = true;
  const answer = chosen && (await api('describe', chosen));
  if (target !== chosen || chosen === null) {
    return false;
  }
  described = answer;
  $('name').textContent = described.name;
  $('kind').textContent = described.kind;
  $('comment').textContent = described.comment ?? '';
  $('shaping').open = false;
  showAll('.for-routine', described.kind !== 'job');
  if (described.kind !== 'job') {
    showResult(described);
  }
  laidOutFor = null;
  useFile(null);
  $('work').hidden = false;
  return true;
}

/** By the keys of a job, without what is left at its default. Throws a Question. */
export function work() {
  const input = fileInput();
  if (laidOutFor !== JSON.stringify(fileFields())) {
    throw new Question(
      'The fields of the file are not matched to the parameters yet. If that lasts, choose the file again.',
    );
  }
  const condition = id => $(id).value.trim() || undefined;
  const ofRoutine =
    described.kind === 'job' ? {} : {...resultSettings(), when: condition('when'), 'fail-if': condition('fail-if')};
  return {...target, ...input, ...parameters(), ...ofRoutine, ...runSettings()};
}

/** The server tries each typed value against its type, so that a fault can be shown at its own box. */
export async function checkValues(patience) {
  const editors = filledEditors($('parameters'));
  const boxes = editors.map(editor => ({...editor.box, value: editor.value()}));
  const reasons = await api('check', {...target, boxes}, patience);
  const index = reasons.findIndex(reason => reason !== null);
  if (index >= 0) {
    throw new Question(`The value of ${boxes[index].name} does not fit: ${reasons[index]}.`, editors[index].node);
  }
}

/**
 * Shows why nothing was done, beside the faulty value if there is one, and moves the focus to the control that can fix
 * it.
 */
export function showQuestion({message, control}, place = 'question', consequence = '') {
  clearQuestion();
  const holder = control?.closest('.value');
  if (holder) {
    holder.append(element('p', {id: 'fault', className: 'bad', role: 'alert'}, message));
    control.setAttribute('aria-describedby', 'fault');
  }
  say(place, [holder ? '' : message, consequence].filter(Boolean).join('\n'), 'bad');
  if (control) {
    control.ariaInvalid = 'true';
    control.focus();
    $('fault')?.scrollIntoView({block: 'nearest'});
  }
}

export function clearQuestion() {
  say('question', '');
  $('fault')?.remove();
  for (const control of $('work').querySelectorAll('[aria-invalid]')) {
    control.ariaInvalid = null;
    control.removeAttribute('aria-describedby');
  }
}

onFileChange(() => described && layOut().catch(error => say('file-state', error.message, 'bad')));
$('work').addEventListener('input', clearQuestion);
// Enter in a box must not run anything.
$('work').onsubmit = event => event.preventDefault();
