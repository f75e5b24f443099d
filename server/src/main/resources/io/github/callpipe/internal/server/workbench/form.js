// The form of one routine: its input, its result, and the work that they amount to.

import {$, api, ask, element, rowsTable, say, table} from './common.js';

const CONSTANT = 'constant';
let routine;
let described;
let file = null;
let arguments_ = [];
let fields = null;

const named = () => ({routine: routine.id, kind: routine.kind});
const cell = (...children) => element('td', {}, ...children);
const code = text => element('td', {className: 'code'}, text);
const input = (label, properties = {}) => element('input', {ariaLabel: label, autocomplete: 'off', ...properties});

export async function show(chosen) {
  routine = chosen;
  const answer = await api('describe', {...named(), fields: file?.fields});
  if (routine !== chosen) {
    return;
  }
  described = answer;
  $('name').textContent = described.name;
  $('kind').textContent = described.kind;
  $('comment').textContent = described.comment ?? '';
  $('result').value = $('result-type').value = $('result-set').value = '';
  showInput();
  showFields(null);
}

function showInput() {
  $('file-name').textContent = file?.name ?? 'One call. Drop a file here to call for each of its rows.';
  $('drop-file').hidden = $('sample').hidden = !file;
  document.querySelectorAll('.for-file').forEach(part => (part.hidden = !file));
  $('sample-rows').replaceChildren(file ? rowsTable(file) : '');
  arguments_ = described.parameters
    .map((parameter, index) => argument(parameter, described.matches[index]))
    .filter(one => one.parameter.direction !== 'out');
  $('parameters').replaceChildren(...(arguments_.length === 0 ? [] : [
    table(['Parameter', 'Type', ...(file ? ['Field'] : []), 'Value'], arguments_.map(one => one.cells))]));
  say('file-state', [...(arguments_.length === 0 ? ['It takes no arguments.'] : []), ...(file?.notes ?? [])].join(' '));
}

function argument(parameter, match) {
  const label = parameter.name ?? String(parameter.position);
  const optional = parameter.default !== null || parameter.direction === 'inout';
  const value = input(`Value of ${label}`, {placeholder: parameter.default === null ? '' : `default: ${parameter.default}`});
  const source = element('select', {ariaLabel: `Field for ${label}`},
    element('option', {value: CONSTANT}, 'A fixed value'),
    ...(file?.fields ?? []).map((name, index) => element('option', {value: index, selected: name === match}, name)));
  const field = () => (source.value === CONSTANT ? null : file.fields[source.value]);
  source.onchange = value.oninput = () => {
    value.hidden = field() !== null;
    source.className = field() === null && value.value === '' && !optional ? 'unmatched' : '';
  };
  source.onchange();
  const type = code(parameter.type + (parameter.direction === 'inout' ? ', in and out' : ''));
  return {parameter, label, match, value, field, optional, cells: [code(label), type, ...(file ? [cell(source)] : []), cell(value)]};
}

async function upload(chosen) {
  say('file-state', `Reading ${chosen.name}…`);
  try {
    const read = await api(`files?name=${encodeURIComponent(chosen.name)}`, chosen);
    described.matches = (await api('describe', {...named(), fields: read.fields})).matches;
    file = read;
    showInput();
  } catch (error) {
    say('file-state', error.message, 'bad');
  }
}

/** columns: those to edit, or null to keep all as they come. */
function showFields(columns) {
  const open = described.result_sets === null;
  const givesRows = open || described.result_sets.length > 0;
  const known = described.result_fields.map(field => `${field.name} ${field.type}`);
  $('result-fields').textContent = [...known, ...(open ? ['rows whose fields only a call can tell'] : [])].join(', ')
    || 'It gives nothing back.';
  $('scalar').hidden = !described.scalar || columns !== null;
  $('keep-empty-label').hidden = !givesRows;
  $('result-set-label').hidden = !open;
  $('fetch-fields').hidden = columns !== null || !(givesRows || (described.kind === 'function' && known.length > 0));
  $('all-fields').hidden = columns === null;
  say('fields-state', '');
  fields = columns?.map(fieldEditor) ?? null;
  $('fields').replaceChildren(...(fields === null ? [] : [
    table(['Keep', 'Field', 'Type', 'Format', 'Length', 'Precision'], fields.map(field => field.cells))]));
}

function fieldEditor({name, type: own}) {
  const keep = input(`Keep ${name}`, {type: 'checkbox', checked: true});
  const type = input(`Type of ${name}`, {placeholder: own});
  type.setAttribute('list', 'types');
  const format = input(`Format of ${name}`, {placeholder: /date|time/.test(own) ? 'dd.MM.yyyy' : ''});
  const length = input(`Length of ${name}`, {type: 'number', min: 1});
  const precision = input(`Precision of ${name}`, {type: 'number', min: 0});

  // A flag has no place for the sizes but in the type's name.
  function text() {
    let written = type.value.trim() || (format.value ? own : '');
    if (length.value || precision.value) {
      const base = written || own;
      written = /char|text|string/i.test(base) && !precision.value ? `varchar(${length.value})`
        : /int|num|dec|real|double|float|money/i.test(base) ? `numeric(${length.value || 38},${precision.value || 0})`
          : `${base.replace(/\(.*\)/, '')}(${length.value || precision.value})`;
    }
    return [name, written, format.value].join(':').replace(/:+$/, '');
  }
  return {keep, text, cells: [cell(keep), code(name), ...[type, format, length, precision].map(box => cell(box))]};
}

async function fetchFields() {
  if (described.result_sets !== null) {
    showFields(described.result_sets[0] ?? described.result_fields);
    return;
  }
  $('confirm-text').textContent = described.probe_warning;
  if (await ask('confirm') !== 'yes') {
    return;
  }
  say('fields-state', 'Calling…');
  try {
    const columns = (await api('describe', {...named(), probe: true})).result_sets[($('result-set').value || 1) - 1];
    if (columns) {
      showFields(columns);
    } else {
      say('fields-state', 'With nulls, the routine gave no rows to learn the fields from.', 'warn');
    }
  } catch (error) {
    say('fields-state', error.message, 'bad');
  }
}

/** The parameters that have neither a field nor a value, nor a default. */
export const gaps = () => arguments_.filter(one => file && one.field() === null && one.value.value === '' && !one.optional).map(one => one.label);

/** By the keys of a job. What is left at its default is left out. */
export function work() {
  const set = (id, shown = true) => (shown && $(id).value.trim()) || undefined;
  const kept = fields?.filter(field => field.keep.checked).map(field => field.text());
  // Left out, a parameter would take the field that matches it.
  const constants = arguments_.filter(one => one.field() === null && (one.value.value !== '' || (file ? one.match : !one.optional)));
  const key = one => (one.label.includes('=') ? one.parameter.position : one.label);
  return {
    ...named(),
    file: file?.id,
    map: arguments_.filter(one => one.field() !== null && one.field() !== one.match).map(one => `${key(one)}=${one.field()}`),
    arg: constants.map(one => `${key(one)}=${one.value.value}`),
    result: set('result', !$('scalar').hidden),
    'result-type': set('result-type', !$('scalar').hidden),
    'result-set': set('result-set'),
    field: kept?.length === 0 ? [''] : kept,
    'keep-empty': (!$('keep-empty-label').hidden && $('keep-empty').checked) || undefined,
    commit: {every: set('every'), end: 'end'}[$('commit').value],
    timeout: set('timeout'),
    'on-stop': $('on-stop').value === 'abort' ? 'abort' : undefined,
    locale: set('locale', file),
    'spreadsheet-safe': $('spreadsheet-safe').checked || undefined,
    rejects: $('rejects').checked,
  };
}

$('choose-file').onclick = () => $('file').click();
$('file').onchange = async () => {
  await upload($('file').files[0]);
  $('file').value = '';
};
$('drop-file').onclick = () => {
  file = null;
  showInput();
  $('choose-file').focus();
};
$('fetch-fields').onclick = fetchFields;
$('all-fields').onclick = () => showFields(null);
$('commit').onchange = () => ($('every-label').hidden = $('commit').value !== 'every');

const main = document.querySelector('main');
document.ondragover = event => {
  event.preventDefault();
  main.classList.toggle('dragging', !$('work').hidden);
};
document.ondragleave = () => main.classList.remove('dragging');
document.ondrop = event => {
  event.preventDefault();
  main.classList.remove('dragging');
  if (!$('work').hidden && event.dataTransfer.files.length > 0) {
    upload(event.dataTransfer.files[0]);
  }
};
