CREATE TABLE {table} (
  name VARCHAR(200) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  steps_digest VARCHAR(64) NOT NULL,
  last_row {bigint} NOT NULL,
  rows_digest VARCHAR(64) NOT NULL,
  rejected {bigint} NOT NULL,
  finished INTEGER NOT NULL,
  outputs {text} NOT NULL
) {options}
