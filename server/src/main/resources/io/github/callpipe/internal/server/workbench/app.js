// Finding a routine.

import {$, api, element, say} from './common.js';
import {show} from './form.js';
import {clearOutcome, isRunning} from './run.js';

const MOST_SHOWN = 300;
let routines = [];
let chosen = null;

function list() {
  const words = $('search').value.toLowerCase().split(/\s+/);
  const holds = text => words.every(word => text.toLowerCase().includes(word));
  const found = [
    ...routines.filter(routine => holds(routine.name)),
    ...routines.filter(routine => !holds(routine.name) && holds(`${routine.signature} ${routine.comment ?? ''}`)),
  ];
  $('routines').replaceChildren(...found.slice(0, MOST_SHOWN).map(item));
  say('list-state',
    routines.length === 0 ? 'No routine is exposed. Start the server with --expose PATTERN.'
      : found.length === 0 ? 'No routine matches.'
        : found.length > MOST_SHOWN ? `${found.length - MOST_SHOWN} more. Type to narrow them down.` : '');
}

function item(routine) {
  const button = element('button', {type: 'button', title: routine.signature, onclick: () => choose(routine)},
    element('span', {}, routine.name),
    element('span', {className: 'quiet'}, routine.signature.slice(routine.name.length)));
  button.ariaCurrent = routine === chosen ? 'true' : null;
  return element('li', {}, button);
}

async function choose(routine) {
  if (isRunning()) {
    $('stop').focus();
    return;
  }
  chosen = routine;
  list();
  clearOutcome();
  $('work').hidden = true;
  $('welcome').hidden = false;
  $('welcome').firstElementChild.textContent = routine.name;
  say('welcome-text', 'Reading its signature…');
  try {
    await show(routine);
    $('welcome').hidden = true;
    $('work').hidden = false;
    $('name').focus();
  } catch (error) {
    say('welcome-text', error.message, 'bad');
  }
}

async function load() {
  $('reload').hidden = true;
  say('list-state', 'Loading routines…');
  try {
    routines = await api('routines');
    list();
  } catch (error) {
    say('list-state', error.message, 'bad');
    $('reload').hidden = false;
  }
}

$('reload').onclick = load;
$('search').oninput = list;
document.querySelector('nav').onkeydown = event => {
  const stops = [$('search'), ...$('routines').querySelectorAll('button')];
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === 'Enter' && event.target === $('search')) {
    stops[1]?.click();
  }
};
document.onkeydown = event => {
  if (event.key === '/' && !event.target.matches('input, select')) {
    event.preventDefault();
    $('search').select();
  }
};
load();
