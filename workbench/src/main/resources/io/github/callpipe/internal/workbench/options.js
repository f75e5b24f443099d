// How a run commits, and what becomes of a failing row.

import {$} from './dom.js';
import {hasFile} from './file.js';

const AFTER_FAILURE = {
  auto: 'A failing row stops the run. The rows before it stay committed.',
  every: 'A failing row stops the run. The rows since the last commit are rolled back.',
  end: 'All or nothing: if one row fails, no row is committed.',
};

export function showOptions() {
  $('every-label').hidden = !hasFile() || $('commit').value !== 'every';
  $('promise').textContent = $('rejects').checked
    ? 'A failing row is rejected. All other rows are committed.'
    : AFTER_FAILURE[$('commit').value];
}

export function runSettings() {
  return {
    commit: hasFile() ? {every: $('every').value.trim(), end: 'end'}[$('commit').value] : undefined,
    rejects: hasFile() && $('rejects').checked,
    timeout: $('timeout').value.trim() || undefined,
    'on-stop': $('on-stop').value || undefined,
  };
}

$('commit').onchange = () => {
  // Whoever wants all rows or none must not find that an earlier tick has let most of them through.
  $('rejects').checked &&= $('commit').value !== 'end';
  showOptions();
};
$('rejects').onchange = showOptions;
