-- Shows that this schema keeps Callpipe's tables for others. It serves one database of the server, or * for all schemas of its own.
CREATE TABLE {table} (
  serves VARCHAR(200) NOT NULL PRIMARY KEY,
  format_version INTEGER NOT NULL,
  made {bigint} NOT NULL
) {options}
