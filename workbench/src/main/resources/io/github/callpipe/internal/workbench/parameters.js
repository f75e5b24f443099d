// The parameters of a routine, or the fields of a job's one row.

import {argument} from './argument.js';
import {$, element, input} from './dom.js';
import {Question} from './editors.js';

let rows = [];
let isJob = false;

/** fields: those of the file, or null. */
export function showParameters(described, fields) {
  isJob = described.kind === 'job';
  const inputs = isJob && fields ? [] : described.inputs;
  rows = inputs.map((spec, input) => argument(spec, {name: spec.name, input, path: []}, fields));
  const titles = [isJob ? 'Field' : 'Parameter', 'Takes', 'Value'].map(title => element('span', {}, title));
  $('parameters').replaceChildren(
    ...(rows.length > 0 ? [element('div', {className: 'argument head'}, ...titles)] : []),
    ...rows.map(row => row.node),
  );
  $('add-field').hidden = !described.open || fields !== null;
}

function rowOfJob() {
  const values = new Map();
  for (const row of rows) {
    const name = row.box ? row.box.value.trim() : row.spec.field;
    if (values.has(name)) {
      throw new Question(`The field ${name} is given twice.`, row.box);
    }
    if (name !== '') {
      values.set(name, row.value());
    }
  }
  return {values: Object.fromEntries(values)};
}

/** What the form gives the call. nullText names a parameter whose null no flag can give. */
export function parameters() {
  if (isJob) {
    return rowOfJob();
  }
  const call = {fields: [], values: Object.create(null), avoidsMatch: false, nullText: null};
  for (const row of rows) {
    row.addTo(call, /[=.]/.test(row.spec.name) ? row.spec.position : row.spec.name);
  }
  return {
    map: Object.fromEntries(
      call.fields.filter(one => call.avoidsMatch || !one.isMatch).map(one => [one.key, one.field]),
    ),
    values: call.values,
    'no-match': call.avoidsMatch || undefined,
    nullText: call.nullText ?? undefined,
  };
}

$('add-field').onclick = () => {
  const name = `field ${rows.length + 1}`;
  const row = {
    ...argument({name, kind: 'text', type: '', labels: []}, {name, input: -1, path: []}, null),
    box: input(`Name of ${name}`, {placeholder: 'name'}),
  };
  row.node.firstChild.replaceChildren(row.box);
  rows.push(row);
  $('parameters').append(row.node);
  row.box.focus();
};
