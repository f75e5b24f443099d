CREATE TABLE callpipe_checkpoint (
  name VARCHAR(200) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  steps_digest VARCHAR(64) NOT NULL,
  last_row BIGINT NOT NULL,
  rows_digest VARCHAR(64) NOT NULL,
  rejected BIGINT NOT NULL,
  finished INTEGER NOT NULL,
  outputs TEXT NOT NULL
);
CREATE TABLE callpipe_checkpoint_part (
  name VARCHAR(200) NOT NULL,
  part VARCHAR(60) NOT NULL,
  piece INTEGER NOT NULL,
  format_version INTEGER NOT NULL,
  content TEXT,
  PRIMARY KEY (name, part, piece)
);
CREATE TABLE callpipe_mark (
  id VARCHAR(100) COLLATE "C" NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  done_at BIGINT NOT NULL,
  content TEXT
);
CREATE TABLE callpipe_run (
  name VARCHAR(200) NOT NULL,
  run_number BIGINT NOT NULL,
  format_version INTEGER NOT NULL,
  started BIGINT NOT NULL,
  ended BIGINT,
  rows_read BIGINT,
  rows_written BIGINT,
  rows_rejected BIGINT,
  rows_skipped BIGINT,
  exit_code INTEGER,
  error_message TEXT,
  PRIMARY KEY (name, run_number)
);
CREATE TABLE callpipe_request (
  key_digest VARCHAR(64) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  request_digest VARCHAR(64) NOT NULL,
  expires BIGINT NOT NULL,
  answer_format VARCHAR(10) NOT NULL,
  answer TEXT
);
CREATE TABLE callpipe_ledger (
  run_name VARCHAR(200) NOT NULL,
  key_digest VARCHAR(64) NOT NULL,
  format_version INTEGER NOT NULL,
  PRIMARY KEY (run_name, key_digest)
);
