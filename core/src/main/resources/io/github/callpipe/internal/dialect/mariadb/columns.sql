-- A table's columns, with their types named as those of parameters are.
SELECT COLUMN_NAME, COLUMN_TYPE AS DTD_IDENTIFIER, CHARACTER_SET_NAME, COLLATION_NAME, @@collation_database AS DATABASE_COLLATION
FROM information_schema.COLUMNS
WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?
ORDER BY ORDINAL_POSITION
-- Without a limit of its own, sql_select_limit would apply.
LIMIT 18446744073709551615
