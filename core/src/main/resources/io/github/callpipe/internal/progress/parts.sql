-- What the connections of a parallel run have committed past its checkpoint.
CREATE TABLE {table} (
  name VARCHAR(200) NOT NULL,
  part VARCHAR(60) NOT NULL,
  piece INTEGER NOT NULL,
  format_version INTEGER NOT NULL,
  content {text},
  PRIMARY KEY (name, part, piece)
) {options}
