CREATE TABLE %1$s (
  name VARCHAR(200) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  steps_digest VARCHAR(64) NOT NULL,
  last_row %4$s NOT NULL,
  rows_digest VARCHAR(64) NOT NULL,
  rejected %4$s NOT NULL,
  finished INTEGER NOT NULL,
  outputs %2$s NOT NULL
) %3$s
