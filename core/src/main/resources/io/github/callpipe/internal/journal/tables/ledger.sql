CREATE TABLE {table} (
  run_name VARCHAR(200) NOT NULL,
  key_digest VARCHAR(64) NOT NULL,
  format_version INTEGER NOT NULL,
  PRIMARY KEY (run_name, key_digest)
) {options}
