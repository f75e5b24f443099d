// The file that is the input, with the settings by which it is read. They come and go with it.

import {current} from './address.js';
import {api, upload} from './api.js';
import {$, count, element, onFileChosen, rowsTable, say, showAll} from './dom.js';
import {Question} from './editors.js';

const READING = [
  'encoding',
  'delimiter',
  'sheet',
  'hidden-rows',
  'header-row',
  'header-lines',
  'skip-footer',
  'pad-rows',
];
const SETTINGS = [...READING, 'locale', 'date-format', 'per', 'from-row'];

/** These name a file's fields, so they must not be left on for the next file. */
const CONDITIONS = ['when', 'fail-if'];

/** Null for the form. It has an id once it is uploaded, and fields while it can be read. */
let file = null;
let readings = 0;
let changed = () => {};

export function onFileChange(listener) {
  changed = listener;
}

export const hasFile = () => file !== null;

/** Null unless there is a file that can be read. */
export const fileFields = () => file?.fields ?? null;

/** A choice from a list, such as a sheet's name, is exact as it is. */
const setting = id => ($(id).matches('select') ? $(id).value : $(id).value.trim()) || undefined;
const settings = ids => Object.fromEntries(ids.map(id => [id, setting(id)]));

export function fileInput() {
  if (file === null) {
    return {};
  }
  if (file.fields === null) {
    const control = file.id ? $('file-settings').querySelector('label:not([hidden]) > *') : $('choose-file');
    throw new Question(file.trouble ?? `${file.name} is still being read.`, file.trouble ? control : null);
  }
  return {file: file.id, ...settings(SETTINGS)};
}

function show(text, tone) {
  const kind = file?.name.toLowerCase().replace(/\.gz$/, '').split('.').pop() ?? '';
  const isWorkbook = kind.startsWith('xls');
  $('file-name').textContent = file?.name ?? 'One call. Drop a file here to call for each of its rows.';
  $('drop-file').hidden = file === null;
  $('file-settings').hidden = !file?.id;
  $('sample').hidden = !file?.fields;
  showAll('.for-file', file !== null);
  showAll('.for-workbook', isWorkbook);
  showAll('.for-text', !isWorkbook && kind !== 'parquet');
  showAll('.for-table', !/json|parquet/.test(kind));
  showAll('.for-csv', !/json|parquet|xls/.test(kind));
  say('file-state', text, tone);
  changed();
}

/** Only the last reading that was begun counts. Until it is over, nothing can run. */
async function read(chosen) {
  const own = file;
  const reading = ++readings;
  Object.assign(own, {fields: null, trouble: null});
  show(`Reading ${own.name}…`);
  try {
    if (chosen) {
      const {id, sheets} = await upload(chosen);
      own.id = id;
      if (own !== file) {
        return;
      }
      $('sheet').replaceChildren(
        element('option', {value: ''}, 'The first'),
        ...sheets.map(name => element('option', {value: name}, name)),
      );
    }
    const {table, notes, locale} = await api('read', {...current().target, file: own.id, ...settings(READING)});
    if (reading === readings) {
      own.fields = table.fields;
      $('locale').value ||= locale;
      $('sample-rows').replaceChildren(rowsTable('First rows of the file', table));
      $('file-fields').replaceChildren(...table.fields.map(name => element('option', {}, name)));
      show([`${count(table.count, 'row')}.`, ...notes].join(' '));
    }
  } catch (error) {
    if (reading === readings) {
      own.trouble = error.message;
      show(error.message, 'bad');
    }
  }
}

/** chosen: null for the form. */
export function useFile(chosen) {
  readings++;
  for (const id of file === null && chosen ? SETTINGS : [...SETTINGS, ...CONDITIONS]) {
    $(id).value = '';
  }
  file = chosen && {name: chosen.name};
  if (file) {
    $('work').dispatchEvent(new Event('newfile'));
    read(chosen);
  } else {
    show('');
  }
}

for (const id of READING) {
  $(id).onchange = () => file?.id && read();
}
onFileChosen('choose-file', 'file', useFile);
$('drop-file').onclick = () => {
  useFile(null);
  $('choose-file').focus();
};

const main = document.querySelector('main');
document.ondragover = event => {
  event.preventDefault();
  main.classList.toggle('dragging', !$('work').hidden);
};
document.ondragleave = () => main.classList.remove('dragging');
document.ondrop = event => {
  event.preventDefault();
  main.classList.remove('dragging');
  const {files} = event.dataTransfer;
  if ($('work').hidden || files.length === 0) {
    return;
  }
  if (files.length === 1) {
    useFile(files[0]);
  } else {
    readings++;
    file = {name: count(files.length, 'file'), fields: null, trouble: 'Drop one file at a time.'};
    show(file.trouble, 'bad');
  }
};
