// What a routine gives, and which of its fields are kept in which form.

import {$, element, input, say, table} from './dom.js';

let described;

/** This is null while all fields are kept as they come. */
let editors = null;

function fieldEditor({name, type: own}) {
  const keep = input(`Keep ${name}`, {type: 'checkbox', checked: true});
  const type = input(`Type of ${name}`, {placeholder: own});
  type.setAttribute('list', 'types');
  const format = input(`Format of ${name}`, {placeholder: /date|time/.test(own) ? 'dd.MM.yyyy' : ''});
  const length = input(`Length of ${name}`, {inputMode: 'numeric'});
  const precision = input(`Precision of ${name}`, {inputMode: 'numeric'});

  // A flag has no place for the sizes but in the type's name.
  function sized(base) {
    if (/char|text|string/i.test(base) && !precision.value) {
      return `varchar(${length.value})`;
    }
    return /int|num|dec|real|double|float|money/i.test(base)
      ? `numeric(${length.value || 38},${precision.value || 0})`
      : `${base.replace(/\(.*\)/, '')}(${length.value || precision.value})`;
  }

  function text() {
    const written = type.value.trim() || (format.value ? own : '');
    return [name, length.value || precision.value ? sized(written || own) : written, format.value]
      .join(':')
      .replace(/:+$/, '');
  }

  const boxes = [type, format, length, precision].map(box => element('td', {}, box));
  return {name, keep, text, cells: [element('td', {}, keep), element('td', {className: 'code'}, name), ...boxes]};
}

/** columns: those to edit, or null. A field that is there already keeps its edits. */
export function showFields(columns) {
  const open = described.result_sets === null;
  const givesRows = open || described.result_sets.length > 0;
  const known = described.result_fields.map(field => `${field.name} ${field.type}`);
  $('result-fields').textContent =
    [...known, ...(open ? ['rows whose fields only a call can tell'] : [])].join(', ') || 'It returns nothing.';
  $('scalar').hidden = !described.scalar || columns !== null;
  $('sets').hidden = !givesRows;
  $('result-set-label').hidden = !open;
  $('fetch-fields').hidden = !givesRows && !(described.kind === 'function' && known.length > 0);
  $('all-fields').hidden = columns === null;
  say('fields-state', '');
  editors = columns?.map(column => editors?.find(editor => editor.name === column.name) ?? fieldEditor(column)) ?? null;
  const titles = ['Keep', 'Field', 'Type', 'Format', 'Length', 'Precision'];
  $('fields').replaceChildren(
    ...(editors
      ? [
          table(
            'Result fields',
            titles,
            editors.map(editor => editor.cells),
          ),
        ]
      : []),
  );
}

export function showResult(routine) {
  described = routine;
  for (const id of ['result', 'result-type', 'result-set']) {
    $(id).value = '';
  }
  $('keep-empty').checked = false;
  showFields(null);
}

export function resultSettings() {
  const scalar = id => (!$('scalar').hidden && $(id).value.trim()) || undefined;
  const kept = editors?.filter(editor => editor.keep.checked).map(editor => editor.text());
  return {
    result: scalar('result'),
    'result-type': scalar('result-type'),
    'result-set': $('result-set').value.trim() || undefined,
    field: kept?.length === 0 ? [''] : kept,
    'keep-empty': $('keep-empty').checked || undefined,
  };
}

$('all-fields').onclick = () => {
  showFields(null);
  $('fetch-fields').focus();
};
