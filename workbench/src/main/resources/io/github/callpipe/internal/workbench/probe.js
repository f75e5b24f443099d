// Get fields: from the catalog, or from a call with the form's values that is rolled back.

import {api} from './api.js';
import {$, confirm, say} from './dom.js';
import {showFields} from './fields.js';
import {checkValues, description, showQuestion, work} from './form.js';

async function getFields() {
  const described = description();
  if (described.result_sets !== null) {
    showFields(described.result_sets[0] ?? described.result_fields);
    return;
  }
  // The call needs only its arguments, and the other settings may wait for these very fields.
  const asked = {...work(), field: undefined, 'fail-if': undefined, commit: undefined};
  await checkValues();
  if (!(await confirm('Call the routine to learn its fields?', described.probe_warning, 'Call and roll back'))) {
    return;
  }
  say('fields-state', 'Calling…');
  const columns = (await api('fields', asked)).result_sets[(asked['result-set'] ?? 1) - 1];
  if (described !== description()) {
    return;
  }
  if (columns) {
    showFields(columns);
  } else {
    say('fields-state', 'With these values, the routine gave no rows to learn the fields from.', 'warn');
  }
}

$('fetch-fields').onclick = () => getFields().catch(error => showQuestion(error, 'fields-state'));
