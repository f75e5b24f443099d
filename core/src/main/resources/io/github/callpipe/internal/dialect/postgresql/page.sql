-- Reads the next rows of a cursor, up to about a mebibyte: FETCH can count only rows, whose size nobody knows in advance.
-- Each item is a record and a semicolon. A dot follows the last row.
DECLARE
  source refcursor := {cursor};
  items text[] := '{}';
  bytes bigint := 0;
  fetched {type};
  item text;
BEGIN
  WHILE bytes < 1048576 LOOP
    FETCH source INTO fetched;
    IF NOT FOUND THEN
      CLOSE source;
      items := pg_catalog.array_append(items, '.');
      EXIT;
    END IF;
    item := {printed};
    items := pg_catalog.array_append(items, item);
    bytes := bytes + pg_catalog.octet_length(item) + 1;
  END LOOP;
  PERFORM pg_catalog.set_config('callpipe.data', pg_catalog.array_to_string(items, ';') || ';', true);
END
