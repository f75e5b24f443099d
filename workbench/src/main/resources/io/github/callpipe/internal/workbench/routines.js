// The list of routines and jobs, and its search.

import {current, href, isSame} from './address.js';
import {api, localAddress} from './api.js';
import {$, element, say} from './dom.js';

const MOST_SHOWN = 300;
let routines = null;

function item(routine) {
  const target = {name: routine.id, kind: routine.kind};
  const link = element(
    'a',
    {href: href(target), title: routine.signature},
    element('span', {}, routine.name),
    element('span', {className: 'quiet'}, routine.signature.slice(routine.name.length) || routine.kind),
  );
  link.ariaCurrent = isSame(target, current().target) ? 'page' : null;
  return element('li', {}, link);
}

function remark(found) {
  if (found.length === 0) {
    return routines.length === 0 ? 'This server exposes no routine.' : 'No routine matches.';
  }
  return found.length > MOST_SHOWN ? `${found.length - MOST_SHOWN} more. Type to narrow them down.` : '';
}

/** The lower the better, and -1 if the routine does not match. */
function rank(routine, typed) {
  const name = routine.name.toLowerCase();
  const holds = text => typed.split(/\s+/).every(word => text.toLowerCase().includes(word));
  return [
    name === typed,
    name.endsWith(`.${typed}`),
    holds(name),
    holds(`${routine.signature} ${routine.comment ?? ''}`),
  ].indexOf(true);
}

export function list() {
  if (routines === null) {
    return;
  }
  const typed = $('search').value.trim().toLowerCase();
  const found = routines
    .map(routine => ({routine, rank: rank(routine, typed)}))
    .filter(match => match.rank >= 0)
    .sort((one, other) => one.rank - other.rank)
    .map(match => match.routine);
  $('routines').replaceChildren(...found.slice(0, MOST_SHOWN).map(item));
  say('list-state', remark(found));
}

export async function load() {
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

$('openapi').onclick = event => {
  event.preventDefault();
  localAddress('/openapi.json').then(
    address => location.assign(address),
    error => say('list-state', error.message, 'bad'),
  );
};
$('reload').onclick = load;
$('search').oninput = list;
document.querySelector('nav').onkeydown = event => {
  const stops = [$('search'), ...$('routines').querySelectorAll('a')];
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === 'Enter' && event.target === $('search')) {
    stops[1]?.click();
  }
};
addEventListener('keydown', event => {
  if (event.key === '/' && !event.target.matches('input, select, textarea')) {
    event.preventDefault();
    $('search').select();
  }
});
