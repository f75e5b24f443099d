// Shows what the address names.

import './export.js';
import './presses.js';
import './probe.js';
import {current, isSame} from './address.js';
import {$, say} from './dom.js';
import {showForm} from './form.js';
import {refreshRecent} from './recent.js';
import {list, load} from './routines.js';
import {showRunAt} from './run.js';

let shown;

async function showTarget(target) {
  shown = target;
  document.title = target ? `${target.name} · Callpipe` : 'Callpipe';
  $('welcome').hidden = false;
  $('describe-again').hidden = true;
  $('welcome-title').textContent = target?.name ?? 'Pick a routine';
  say('welcome-text', target ? 'Reading its signature…' : 'Call it once from a form, or for every row of a file.');
  try {
    if (await showForm(target)) {
      $('welcome').hidden = true;
      $(current().run ? 'outcome-title' : 'name').focus();
    } else if (target === null) {
      $('search').focus();
    }
  } catch (error) {
    if (shown === target) {
      say('welcome-text', error.message, 'bad');
      $('describe-again').hidden = false;
    }
  }
}

function route() {
  const {target, run} = current();
  list();
  showRunAt(run);
  refreshRecent();
  if (shown === undefined || !isSame(target, shown)) {
    showTarget(target);
  } else if (run) {
    $('outcome-title').focus();
  }
}

$('describe-again').onclick = () => showTarget(current().target);
addEventListener('hashchange', route);
route();
load();
