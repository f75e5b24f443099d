// A control for one value of a simple type.

import {element, select} from './dom.js';

/** Something that the user must answer before anything can run. */
export class Question extends Error {
  constructor(message, control) {
    super(message);
    this.control = control;
  }
}

const WHOLE = {pattern: /^[+-]?\d+$/, advice: 'a whole number in digits alone, such as 1234'};
const DECIMAL = {
  pattern: /^([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|-?Infinity)$/,
  advice: 'a number with a dot before its decimals, and no other separator, such as 1234.5',
};
const NUMBERS = {integer: WHOLE, decimal: DECIMAL, real: DECIMAL, double: DECIMAL};
const TIMES = {date: 'date', time: 'time', timestamp: 'datetime-local', timestamp_with_zone: 'datetime-local'};

/** Without these bounds, a slip of the finger makes a year of two digits or of six. */
const BOUNDS = {
  date: {min: '1000-01-01', max: '9999-12-31'},
  'datetime-local': {min: '1000-01-01T00:00:00', max: '9999-12-31T23:59:59'},
};

const editorOfControl = new WeakMap();

/** The editors inside a part of the page that have something in them. */
export const filledEditors = part =>
  [...part.querySelectorAll('.value > *')]
    .map(control => editorOfControl.get(control))
    .filter(found => found && !found.isBlank());

export const isTime = spec => spec.kind in TIMES;

/** box: its name for the user, the index of its input, and its path there, of attributes' names and null for elements. */
function editor(control, box, read) {
  const isBlank = () => control.value === '' && !control.validity.badInput;
  const made = {
    node: control,
    box,
    isBlank,
    value() {
      if (isBlank()) {
        throw new Question(`What should ${box.name} be? Give it a value, or choose what it takes instead.`, control);
      }
      if (control.validity.badInput) {
        throw new Question(`The value of ${box.name} is not complete.`, control);
      }
      if (control.validity.rangeUnderflow) {
        const year = Number.parseInt(control.value, 10);
        throw new Question(
          `Which year is ${year} in ${box.name}? Write all four digits. For a year before 1000, choose “This text”.`,
          control,
        );
      }
      return read(control.value);
    },
  };
  control.ariaLabel = `Value of ${box.name}`;
  editorOfControl.set(control, made);
  return made;
}

const choice = (box, texts, values) =>
  editor(select('', [['', ''], ...texts.map((text, index) => [index, text])]), box, index => values[index]);

function number(box, {pattern, advice}) {
  const control = element('input', {inputMode: 'decimal'});
  return editor(control, box, text => {
    if (!pattern.test(text.trim())) {
      throw new Question(`What does ${text} mean for ${box.name}? Write ${advice}.`, control);
    }
    return {number: text.trim()};
  });
}

export const textEditor = (box, placeholder = '') => editor(element('input', {placeholder}), box, text => text);

/** Its value() is as the server takes it, or throws a Question. */
export function simpleEditor(spec, box) {
  if (spec.labels.length > 0) {
    return choice(box, spec.labels, spec.labels);
  }
  if (spec.kind === 'boolean') {
    return choice(box, ['true', 'false'], [true, false]);
  }
  if (spec.kind in NUMBERS) {
    return number(box, NUMBERS[spec.kind]);
  }
  if (isTime(spec)) {
    const type = TIMES[spec.kind];
    return editor(element('input', {type, step: 1, ...BOUNDS[type]}), box, time => ({time}));
  }
  if (spec.kind === 'json') {
    return editor(element('textarea', {className: 'code', rows: 2}), box, json => ({json}));
  }
  return textEditor(box, spec.kind === 'binary' ? '\\x and hex digits' : '');
}
