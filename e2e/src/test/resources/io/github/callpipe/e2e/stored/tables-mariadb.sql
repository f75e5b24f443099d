CREATE TABLE callpipe_checkpoint (
  name VARCHAR(200) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  steps_digest VARCHAR(64) NOT NULL,
  last_row BIGINT NOT NULL,
  rows_digest VARCHAR(64) NOT NULL,
  rejected BIGINT NOT NULL,
  finished INTEGER NOT NULL,
  outputs LONGTEXT NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE callpipe_checkpoint_part (
  name VARCHAR(200) NOT NULL,
  part VARCHAR(60) NOT NULL,
  piece INTEGER NOT NULL,
  format_version INTEGER NOT NULL,
  content LONGTEXT,
  PRIMARY KEY (name, part, piece)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE callpipe_mark (
  id VARCHAR(100) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  done_at BIGINT NOT NULL,
  content LONGTEXT
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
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
  error_message LONGTEXT,
  PRIMARY KEY (name, run_number)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE callpipe_request (
  key_digest VARCHAR(64) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  request_digest VARCHAR(64) NOT NULL,
  expires BIGINT NOT NULL,
  answer_format VARCHAR(10) NOT NULL,
  answer LONGTEXT
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE callpipe_ledger (
  run_name VARCHAR(200) NOT NULL,
  key_digest VARCHAR(64) NOT NULL,
  format_version INTEGER NOT NULL,
  PRIMARY KEY (run_name, key_digest)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
