// Copying the form's work as a command or a job file.

import {api} from './api.js';
import {$, ask} from './dom.js';
import {checkValues, clearQuestion, showQuestion, work} from './form.js';

async function copy(form, title) {
  clearQuestion();
  const asked = work();
  if (form === 'command' && asked.nullText) {
    throw new Error(`A command cannot give null to ${asked.nullText}, but a job can. Press “Copy as job”.`);
  }
  await checkValues();
  const text = (await api('export', asked))[form];
  $('export-title').textContent = title;
  $('export-text').textContent = text;
  $('export-state').textContent = 'Select the text to copy it.';
  ask('export');
  navigator.clipboard?.writeText(text).then(
    () => $('export-state').replaceChildren('Copied.'),
    () => {},
  );
}

$('as-command').onclick = () => copy('command', 'The same work as a command').catch(showQuestion);
$('as-job').onclick = () => copy('job', 'The same work as a job file').catch(showQuestion);
