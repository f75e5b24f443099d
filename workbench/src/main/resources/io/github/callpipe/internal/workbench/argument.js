// One parameter, attribute or element: what it takes, and the editor for that.

import {button, element, select} from './dom.js';
import {isTime, Question, simpleEditor, textEditor} from './editors.js';

/** The kinds for which an empty flag is not null. */
const TEXTUAL = ['text', 'other', 'binary', 'any'];
const EMPTY = {text: ['Empty text', ''], binary: ['No bytes', ''], array: ['Empty array', []]};

const attributesOf = spec => spec.attributes ?? spec.element?.attributes ?? [];

/** step: the name of an attribute, or null for an element. */
const within = (box, suffix, step) => ({...box, name: box.name + suffix, path: [...box.path, step]});

function compositeEditor(spec, box, fields) {
  const parts = attributesOf(spec).map(part => argument(part, within(box, `.${part.name}`, part.name), fields));
  return {
    node: element('div', {className: 'nested'}, ...parts.map(part => part.node)),
    parts,
    value: () => ({attributes: Object.fromEntries(parts.map(part => [part.spec.name, part.value()]))}),
  };
}

function arrayEditor(spec, box) {
  const {name} = box;
  const items = new Set();
  let made = 0;
  const add = button(
    'Add an element',
    () => {
      made++;
      const item = argument({...spec.element, name: `#${made}`}, within(box, ` #${made}`, null), null);
      const remove = () => {
        items.delete(item);
        item.node.remove();
        add.focus();
      };
      item.node.firstChild.append(button('Remove', remove, {className: 'small', ariaLabel: `Remove ${name} #${made}`}));
      items.add(item);
      add.before(item.node);
      item.node.querySelector('.value > :is(input, select, textarea)').focus();
    },
    {ariaLabel: `Add an element to ${name}`},
  );
  return {
    node: element('div', {className: 'nested'}, add),
    value() {
      if (items.size === 0) {
        throw new Question(`What should ${name} be? Add an element, or choose what it takes instead.`, add);
      }
      return [...items].map(item => item.value());
    },
  };
}

function editorsOf(spec, box, fields) {
  const editors = {};
  if (spec.kind === 'array') {
    editors.value = arrayEditor(spec, box);
  } else {
    editors.value = attributesOf(spec).length > 0 ? compositeEditor(spec, box, fields) : simpleEditor(spec, box);
  }
  if (fields && spec.kind === 'array' && attributesOf(spec).length > 0) {
    editors.lines = compositeEditor(spec, within(box, '', null), fields);
  }
  if (isTime(spec) || !editors.value.isBlank) {
    editors.text = textEditor({...box, name: `${box.name} as text`}, 'as the database writes it');
  }
  return editors;
}

function choices(spec, editors, fields) {
  return [
    ...(fields ?? []).map((field, index) => [index, `Field ${field}`]),
    fields && ['json', 'text'].includes(spec.kind) && ['row', 'The whole row, as JSON'],
    editors.lines && ['lines', 'An element for each row of a group'],
    spec.default && ['default', `Default: ${spec.default}`],
    ['value', editors.value.parts ? 'These attributes' : 'This value'],
    editors.text && ['text', 'This text'],
    EMPTY[spec.kind] && ['empty', EMPTY[spec.kind][0]],
    ['null', 'Null'],
  ].filter(Boolean);
}

function firstChoice(spec, editors, fields) {
  if (fields?.includes(spec.match)) {
    return fields.indexOf(spec.match);
  }
  if (spec.default) {
    return 'default';
  }
  if (editors.lines && attributesOf(spec).some(part => part.match)) {
    return 'lines';
  }
  return spec.inout || spec.kind === 'cursor' ? 'null' : 'value';
}

/** box: as for an editor. fields: the names of the file's fields, or null where only a value can be given. */
export function argument(spec, box, fields) {
  const {name} = box;
  const editors = editorsOf(spec, box, fields);
  const source = select(`What ${name} takes`, choices(spec, editors, fields));
  const holder = element('div', {className: 'value'});
  const first = firstChoice(spec, editors, fields);
  const field = () => (source.value === 'row' ? '*' : fields?.[source.value]);
  // Typing into the box of a default or a null gives a value in its place.
  const isOpen = () => ['default', 'null'].includes(first) && source.value === first && editors.value.isBlank?.();

  source.value = first;
  source.onchange = () => {
    const shown = editors[isOpen() ? 'value' : source.value];
    holder.replaceChildren(...(shown ? [shown.node] : []));
  };
  source.onchange();
  editors.value.node.addEventListener('input', () => {
    if (editors.value.isBlank && ['default', 'null'].includes(first)) {
      source.value = editors.value.isBlank() ? first : 'value';
    }
  });

  /** undefined for the default. A date that is half typed has fired no event. */
  function value() {
    const shown = Object.values(editors).find(editor => editor.node.isConnected && holder.contains(editor.node));
    if (shown && !isOpen()) {
      return shown.value();
    }
    return {null: null, empty: EMPTY[spec.kind]?.[1]}[source.value];
  }

  /** Adds what it takes to the call's fields and values, under that key. */
  function addTo(call, key) {
    const parts = editors[source.value]?.parts;
    if (parts) {
      for (const part of parts) {
        part.addTo(call, `${key}.${part.spec.name}`);
      }
    } else if (field() !== undefined) {
      call.fields.push({key, field: field(), isMatch: 'position' in spec && field() === spec.match});
    } else {
      call.values[key] = value();
      call.avoidsMatch ||= call.values[key] === undefined && Boolean(fields?.includes(spec.match));
      call.nullText ??= call.values[key] === null && TEXTUAL.includes(spec.kind) ? name : null;
    }
  }

  const type = spec.type + (spec.inout ? ', in and out' : '');
  const title = element(
    'div',
    {className: 'title'},
    element('span', {className: 'code'}, spec.name),
    element('span', {className: 'quiet'}, type),
  );
  return {spec, value, addTo, node: element('div', {className: 'argument'}, title, source, holder)};
}
