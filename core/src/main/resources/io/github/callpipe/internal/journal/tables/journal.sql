-- The outcomes of rows that are committed, until the outputs have them. Each connection of a run is a writer.
CREATE TABLE {table} (
    journal {bigint} NOT NULL,
    writer {bigint} NOT NULL,
    entry {bigint} NOT NULL,
    format_version INTEGER NOT NULL,
    content {text},
    PRIMARY KEY (journal, writer, entry)
) {options}
