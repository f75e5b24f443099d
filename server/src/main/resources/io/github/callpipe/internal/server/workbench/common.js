// Elements and requests. Text enters the page only as text nodes, never as markup.

export const $ = id => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(child => child != null));
  return made;
}

export function table(titles, rows) {
  const head = titles.map(title => (title instanceof Node ? title : element('th', {}, title)));
  return element('table', {},
    element('thead', {}, element('tr', {}, ...head)),
    element('tbody', {}, ...rows.map(cells => element('tr', {}, ...cells))));
}

export function rowsTable({fields, rows, numbers = []}) {
  const align = column => (numbers[column] ? 'number' : '');
  return table(
    fields.map((name, column) => element('th', {className: align(column)}, name)),
    rows.map(row => row.map((text, column) =>
      element('td', {className: `code ${align(column)} ${text === null ? 'null' : ''}`}, text ?? 'null'))));
}

/** tone: quiet, good, warn or bad. */
export function say(id, text, tone = 'quiet') {
  Object.assign($(id), {textContent: text, className: tone});
}

/** Resolves to the value of the button that closed the dialog. */
export function ask(id) {
  $(id).returnValue = '';
  $(id).showModal();
  return new Promise(resolve => $(id).addEventListener('close', () => resolve($(id).returnValue), {once: true}));
}

/** A POST if there is a body: a file, or an object that goes as JSON. */
export async function send(path, body) {
  const token = sessionStorage.getItem('token');
  let response;
  try {
    response = await fetch(`/workbench/${path}`, {
      method: body === undefined ? 'GET' : 'POST',
      headers: token ? {Authorization: `Bearer ${token}`} : {},
      body: body instanceof File ? body : JSON.stringify(body),
    });
  } catch {
    throw new Error('The server does not answer. Is callpipe serve still running?');
  }
  if (response.status === 401) {
    $('token').value = '';
    await ask('sign-in');
    sessionStorage.setItem('token', $('token').value);
    return send(path, body);
  }
  if (!response.ok) {
    throw Object.assign(new Error((await response.json()).detail), {status: response.status});
  }
  return response;
}

export const api = async (path, body) => (await send(path, body)).json();
