CREATE TABLE {table} (
  key_digest VARCHAR(64) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  request_digest VARCHAR(64) NOT NULL,
  expires {bigint} NOT NULL,
  answer_format VARCHAR(10) NOT NULL,
  answer {text}
) {options}
