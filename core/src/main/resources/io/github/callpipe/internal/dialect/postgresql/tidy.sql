-- The settings that were made for the session. The server does not list custom ones, so their names are given. A pooler
-- itself keeps those that the server reports to the client, and gives each client its own.
SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.pg_settings
WHERE source = 'session' AND name !~* '^(client_encoding|datestyle|timezone|standard_conforming_strings|application_name|transaction_.*)$'
UNION ALL
SELECT name, pg_catalog.current_setting(name, true) FROM pg_catalog.unnest({names}) name WHERE pg_catalog.current_setting(name, true) <> ''
UNION ALL
SELECT 'role', role FROM pg_catalog.current_setting('role') role WHERE role <> 'none'
UNION ALL
SELECT '', '' WHERE {tables} IS NOT NULL
