// A file's first calls as they will be understood, kept up to date with the form.

import {current, href} from './address.js';
import {api} from './api.js';
import {$, element, rowsTable, say} from './dom.js';
import {fileFields} from './file.js';
import {checkValues, description, work} from './form.js';

const PAUSE_MILLIS = 250;
let timer;
let requests = 0;

export const linkToRun = run => element('a', {href: href(current().target, run)}, 'Show that run');

function show({table, trouble, earlier}) {
  $('preview-rows').replaceChildren(
    table?.rows.length > 0 && table.fields.length > 0 ? rowsTable('First calls', table) : '',
  );
  say('preview-state', trouble ?? '', 'bad');
  $('earlier').replaceChildren(...(earlier ? [`${earlier.text} `, linkToRun(earlier.run)] : []));
  $('preview').ariaBusy = null;
  $('preview').hidden = false;
}

async function load(request) {
  let preview;
  try {
    const asked = work();
    await checkValues();
    preview = await api('preview', asked);
  } catch (error) {
    preview = {trouble: error.message};
  }
  if (request === requests) {
    show(preview);
  }
}

export function refreshPreview() {
  const request = ++requests;
  clearTimeout(timer);
  if (fileFields() === null || description() === null) {
    $('preview').hidden = true;
  } else {
    $('preview').ariaBusy = 'true';
    timer = setTimeout(() => load(request), PAUSE_MILLIS);
  }
}

$('work').addEventListener('input', refreshPreview);
$('work').addEventListener('change', refreshPreview);
