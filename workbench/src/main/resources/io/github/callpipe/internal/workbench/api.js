// Requests to the server.

import {$, ask, element} from './dom.js';

let signingIn = null;

/** The address that the server prints has its token, which must not stay in the browser's history. */
function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token) {
    sessionStorage.setItem('token', token);
    history.replaceState(null, '', location.pathname);
  }
}

takeTokenFromAddress();
addEventListener('hashchange', takeTokenFromAddress);

/** Requests that are turned away together share one question. */
function signIn() {
  signingIn ??= (async () => {
    $('token').value = '';
    $('token-state').textContent = sessionStorage.getItem('token') ? 'That was not its token.' : '';
    await ask('sign-in');
    sessionStorage.setItem('token', $('token').value);
    signingIn = null;
  })();
  return signingIn;
}

/** A POST if there is a body: a file, or an object that goes as JSON. An error has no status if no answer came. */
async function send(path, body, patience, read) {
  const token = sessionStorage.getItem('token');
  let response;
  let answer;
  try {
    response = await fetch(path, {
      method: body === undefined ? 'GET' : 'POST',
      headers: token ? {Authorization: `Bearer ${token}`} : {},
      body: body instanceof File ? body : JSON.stringify(body),
      signal: patience && AbortSignal.timeout(patience),
    });
    answer = await (response.ok ? read(response) : response.json());
  } catch {
    throw new Error('The server does not answer.');
  }
  if (response.status === 401) {
    await (token === sessionStorage.getItem('token') ? signIn() : null);
    return send(path, body, patience, read);
  }
  if (!response.ok) {
    throw Object.assign(new Error(answer.detail), {status: response.status});
  }
  return answer;
}

/** patience: the milliseconds after which a request counts as lost. */
export const api = (path, body, patience) => send(`/workbench/${path}`, body, patience, response => response.json());

export const upload = file => api(`files?name=${encodeURIComponent(file.name)}`, file);

/** A plain link could not send the token, so the answer is fetched first, and gets an address in the browser. */
export const localAddress = async path =>
  URL.createObjectURL(await send(path, undefined, undefined, response => response.blob()));

export async function download(run, name) {
  const href = await localAddress(`/workbench/runs/${run}/${name}`);
  element('a', {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
