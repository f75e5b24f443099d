CREATE TABLE %s (
  name VARCHAR(200) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  steps_digest VARCHAR(64) NOT NULL,
  last_row BIGINT NOT NULL,
  rows_digest VARCHAR(64) NOT NULL,
  rejected BIGINT NOT NULL,
  finished INTEGER NOT NULL,
  outputs %s NOT NULL
) %s
