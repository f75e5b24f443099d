-- What a connection holds for its session. The server does not list custom settings, so their names are given. The
-- roles come last, since they may take away the right to make the other settings.
SELECT 'setting', name, pg_catalog.current_setting(name) FROM pg_catalog.pg_settings WHERE source = 'session' AND name !~ '^transaction_'
UNION ALL
SELECT 'setting', name, pg_catalog.current_setting(name, true) FROM pg_catalog.unnest({names}) name WHERE pg_catalog.current_setting(name, true) <> ''
UNION ALL
SELECT 'setting', name, pg_catalog.current_setting(name) FROM pg_catalog.unnest(ARRAY['session_authorization', 'role']) name
UNION ALL
-- The driver names a statement that it describes, whatever it is told.
SELECT 'statement', name, '' FROM pg_catalog.pg_prepared_statements WHERE from_sql OR name ~ '^S_[0-9]+$'
UNION ALL
SELECT 'tables', '', '' WHERE {tables} IS NOT NULL
