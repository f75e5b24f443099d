-- The driver overrides two settings as it connects. These are their values for this role or database, in the server's
-- order of precedence; whether the server's files may be read; and how the session got its value.
SELECT (SELECT pg_catalog.substr(stored, pg_catalog.strpos(stored, '=') + 1)
        FROM pg_catalog.pg_db_role_setting s, pg_catalog.unnest(s.setconfig) stored
        WHERE stored ILIKE wanted.name || '=%'
          AND s.setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
          AND s.setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))
        ORDER BY s.setrole = 0, s.setdatabase = 0
        LIMIT 1) AS value,
       pg_catalog.has_table_privilege('pg_catalog.pg_file_settings', 'SELECT')
         AND pg_catalog.has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE') AS reads_files,
       now.source, now.reset_val
FROM (VALUES (1, 'timezone'), (2, 'datestyle')) wanted (place, name)
JOIN pg_catalog.pg_settings now ON pg_catalog.lower(now.name) = wanted.name
ORDER BY place
