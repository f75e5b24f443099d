-- The keys and the files that checkpoints have done. An id begins with a digest of its checkpoint's name.
CREATE TABLE {table} (
  id VARCHAR(100) {bytewise} NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  done_at {bigint} NOT NULL,
  content {text}
) {options}
