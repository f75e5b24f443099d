// A run's rejects, as a table in which their cells can be corrected.

import {element, rowsTable} from './dom.js';

/** The server cuts a longer cell short, and what is shown of it must not take its place. */
const LONGEST_CELL = 500;
let edits = {};

/** The cells that have been changed, by the index of the row and the name of the field. */
export const corrections = () => edits;

export function rejectsTable(label, rejects) {
  const ownFields = rejects.fields.indexOf('error_row');
  edits = {};
  return rowsTable(label, rejects, (text, row, column) => {
    if (column >= ownFields || text?.length > LONGEST_CELL) {
      return null;
    }
    const field = rejects.fields[column];
    const control = element(text?.includes('\n') ? 'textarea' : 'input', {
      className: 'code',
      ariaLabel: `${field} of reject ${row + 1}`,
      value: text ?? '',
      placeholder: text === '' ? 'empty' : 'null',
    });
    control.oninput = () => {
      control.placeholder = 'null';
      edits[row] = {...edits[row], [field]: control.value};
    };
    return control;
  });
}
