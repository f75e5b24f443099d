-- The last runs under each checkpoint. Times are milliseconds since 1970.
CREATE TABLE {table} (
  name VARCHAR(200) NOT NULL,
  run_number {bigint} NOT NULL,
  format_version INTEGER NOT NULL,
  started {bigint} NOT NULL,
  ended {bigint},
  rows_read {bigint},
  rows_written {bigint},
  rows_rejected {bigint},
  rows_skipped {bigint},
  exit_code INTEGER,
  error_message {text},
    origin_json {text},
  PRIMARY KEY (name, run_number)
) {options}
