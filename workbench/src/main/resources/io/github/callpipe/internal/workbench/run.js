// Asking for a run, and following it. Every request here can be repeated without harm, so each is until it is answered.

import {current, href} from './address.js';
import {api, upload} from './api.js';
import {$, confirm, onFileChosen} from './dom.js';
import {checkValues, clearQuestion, showQuestion, work} from './form.js';
import {hideOutcome, isOver, park, showRun, showSilence, showVerdict, showWaiting} from './outcome.js';
import {refreshRecent} from './recent.js';
import {corrections} from './rejects.js';

const POLL_MILLIS = 150;
const RETRY_MILLIS = 700;
const PATIENCE_MILLIS = 5000;
const CHECK_MILLIS = 30_000;
const NOTHING_RUN = 'Nothing has been run.';

/** Presses that follow each other so closely, for the same work, are one. */
const SAME_PRESS_MILLIS = 1000;

/** A request that a reload has cut off is sent again only while its user still expects that. */
const PENDING_MILLIS = 30_000;

/** The run that is shown: its id, what the server last said of it, and the requests that are still unanswered. */
let shown = null;
let isBusy = false;
let lastPress = {};

const pause = millis => new Promise(resolve => setTimeout(resolve, millis));
const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), byte => byte.toString(16).padStart(2, '0')).join('');

function setBusy(busy) {
  isBusy = busy;
  $('run').ariaDisabled = String(busy);
  $('dry-run').ariaDisabled = String(busy);
}

const resumption = (turn, offer) => ({path: '/resume', body: {turn, offer}});

/** The run that asked has done nothing, and is not needed once the other is resumed. */
async function resumeOther({id, other_run: otherId}) {
  const other = await api(`runs/${otherId}`, undefined, PATIENCE_MILLIS);
  await api(`runs/${id}/forget`, {}, PATIENCE_MILLIS);
  history.replaceState(null, '', href(current().target, otherId));
  follow(otherId, resumption(other.turn, 'resume'));
}

function choose(offer) {
  park();
  if (offer === 'resume-other') {
    resumeOther(shown.view).catch(error => showSilence(error.message));
  } else {
    follow(shown.id, resumption(shown.view.turn, offer));
  }
}

/** A Stop that was pressed before the first answer waits for it, to learn which turn it means. */
function nextRequest({requests: [request], view}) {
  if (request?.path !== '/stop') {
    return request;
  }
  request.body.turn ??= view?.turn;
  return view ? request : undefined;
}

/** Resolves to whether there is more to ask. */
async function exchange(own) {
  const request = nextRequest(own);
  const view = await api(`runs/${own.id}${request?.path ?? ''}`, request?.body, PATIENCE_MILLIS);
  sessionStorage.removeItem(`pending ${own.id}`);
  if (request) {
    own.requests.shift();
  }
  if (own === shown) {
    if (request || view.state !== own.view?.state) {
      refreshRecent();
    }
    own.view = view;
    showRun(view, choose);
  }
  return !isOver(view);
}

/** Resolves to whether to try again. */
function failed(own, error) {
  const isAnswer = error.status !== undefined && error.status < 500;
  if (isAnswer) {
    sessionStorage.removeItem(`pending ${own.id}`);
  }
  if (own !== shown) {
    return false;
  }
  const wasRefused = own.requests[0]?.path === '';
  showSilence(
    isAnswer ? '' : `${error.message} The page keeps asking what became of this run. Do not run it again meanwhile.`,
  );
  if (isAnswer) {
    showVerdict(error.message + (wasRefused ? `\n${NOTHING_RUN}` : ''), 'bad');
  }
  if (isAnswer && wasRefused) {
    history.replaceState(null, '', href(current().target));
  }
  return !isAnswer;
}

async function follow(id, request) {
  const own = {id, view: null, requests: request ? [request] : []};
  shown = own;
  setBusy(true);
  showWaiting();
  for (let more = true; more && own === shown; ) {
    let wait = POLL_MILLIS;
    more = await exchange(own).catch(error => {
      wait = RETRY_MILLIS;
      return failed(own, error);
    });
    await (more ? pause(wait) : null);
  }
  if (own === shown) {
    setBusy(false);
  }
}

/** id: null to show none. */
export function showRunAt(id) {
  const pending = JSON.parse(sessionStorage.getItem(`pending ${id}`));
  if (id === null) {
    shown = null;
    setBusy(false);
    hideOutcome();
  } else {
    follow(id, Date.now() - pending?.time < PENDING_MILLIS ? pending.request : null);
  }
}

/** prepare: resolves to the request for a new run. Meanwhile no other can be asked for. */
async function start(prepare) {
  if (isBusy) {
    return;
  }
  setBusy(true);
  const address = location.hash;
  const body = await prepare().finally(() => address === location.hash && setBusy(false));
  if (address !== location.hash) {
    return;
  }
  const id = newId();
  const request = {path: '', body};
  sessionStorage.setItem(`pending ${id}`, JSON.stringify({request, time: Date.now()}));
  history.pushState(null, '', href(current().target, id));
  follow(id, request);
  park();
}

async function runForm(dry) {
  const asked = {...work(), 'dry-run': dry || undefined};
  const press = {text: JSON.stringify(asked), time: performance.now()};
  const isRepeat = press.text === lastPress.text && press.time - lastPress.time < SAME_PRESS_MILLIS;
  lastPress = press;
  if (!isRepeat) {
    await start(() => checkValues(CHECK_MILLIS).then(() => asked));
  }
}

function press(dry) {
  clearQuestion();
  runForm(dry).catch(error => showQuestion(error, 'question', NOTHING_RUN));
}

/** corrected: a file that takes the place of the rejects, or null. */
function retry(corrected) {
  const {id} = shown;
  start(async () => ({
    retry: id,
    ...(corrected ? {file: (await upload(corrected)).id} : {edits: corrections()}),
  })).catch(error => showSilence(`${error.message}\n${NOTHING_RUN}`));
}

function leaveRun() {
  history.pushState(null, '', href(current().target));
  showRunAt(null);
}

async function forget() {
  const {id} = shown;
  const text =
    'Its results and rejects are deleted, and you will not be asked before its calls are made again. What it has committed stays committed.';
  if (await confirm('Forget this run?', text, 'Forget it')) {
    await api(`runs/${id}/forget`, {});
    leaveRun();
    refreshRecent();
  }
}

// The buttons of the last run would resume the last file.
$('work').addEventListener('newfile', () => {
  if (shown !== null && !isBusy) {
    leaveRun();
  }
});
$('retry').onclick = () => retry(null);
onFileChosen('retry-file', 'corrected', retry);
$('forget').onclick = () => forget().catch(error => showSilence(error.message));
$('run').onclick = () => press(false);
$('dry-run').onclick = () => press(true);
$('stop').onclick = () => {
  shown.requests.push({path: '/stop', body: {turn: shown.view?.turn, 'at-once': shown.view?.state === 'stopping'}});
};
addEventListener('keydown', event => {
  // Anywhere else, such as in the search, the keys mean something other than this form.
  const isAtForm = event.target.matches('body, #outcome-title, #work :not(a)') && !$('work').hidden;
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && isAtForm) {
    event.preventDefault();
    press(false);
  }
});
