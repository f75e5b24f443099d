// Making elements. Text enters the page only as text nodes, never as markup.

export const $ = id => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(child => child !== null));
  return made;
}

export const button = (text, onclick, properties = {}) =>
  element('button', {type: 'button', onclick, ...properties}, text);
export const input = (label, properties = {}) => element('input', {ariaLabel: label, ...properties});

/** options: pairs of a value and its text. */
export const select = (label, options) =>
  element('select', {ariaLabel: label}, ...options.map(([value, text]) => element('option', {value}, text)));

/** Returns a table that scrolls by itself, also by keyboard. */
export function table(label, titles, rows) {
  const head = titles.map(title => (title instanceof Node ? title : element('th', {}, title)));
  return element(
    'div',
    {className: 'scroll', tabIndex: 0, role: 'region', ariaLabel: label},
    element(
      'table',
      {},
      element('thead', {}, element('tr', {}, ...head)),
      element('tbody', {}, ...rows.map(cells => element('tr', {}, ...cells))),
    ),
  );
}

/** editorOf: gives the control that stands for a cell's text, if the cell has one. */
export function rowsTable(label, {fields, rows, numbers}, editorOf = () => null) {
  const align = column => (numbers[column] ? 'number' : '');
  const cell = (text, row, column) =>
    element(
      'td',
      {className: `code ${align(column)} ${text ? '' : 'null'}`},
      editorOf(text, row, column) ?? (text === '' ? 'empty' : (text ?? 'null')),
    );
  return table(
    label,
    fields.map((name, column) => element('th', {className: align(column)}, name)),
    rows.map((texts, row) => texts.map((text, column) => cell(text, row, column))),
  );
}

/** tone: quiet, good, warn or bad. */
export function say(id, text, tone = 'quiet') {
  Object.assign($(id), {textContent: text, className: tone});
}

export function showAll(selector, shown) {
  for (const part of document.querySelectorAll(selector)) {
    part.hidden = !shown;
  }
}

/** Resolves to the value of the button that closed the dialog. */
export function ask(id) {
  $(id).returnValue = '';
  $(id).showModal();
  return new Promise(resolve => $(id).addEventListener('close', () => resolve($(id).returnValue), {once: true}));
}

/** Resolves to whether the user has pressed the button that says yes. */
export async function confirm(title, text, yes) {
  $('confirm-title').textContent = title;
  $('confirm-text').textContent = text;
  $('confirm-yes').textContent = yes;
  return (await ask('confirm')) === 'yes';
}

/** Lets a button open a hidden file input. The same file can be chosen twice. */
export function onFileChosen(buttonId, inputId, use) {
  $(buttonId).onclick = () => $(inputId).click();
  $(inputId).onchange = () => {
    const [file] = $(inputId).files;
    $(inputId).value = '';
    if (file) {
      use(file);
    }
  };
}

export const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

export function moment(millis) {
  const time = new Date(millis);
  const today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(undefined, today ? {timeStyle: 'medium'} : {dateStyle: 'medium', timeStyle: 'short'});
}
