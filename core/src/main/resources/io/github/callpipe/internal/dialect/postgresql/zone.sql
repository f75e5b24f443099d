-- The zone set for this role or database, in the server's order of precedence; and whether its files may be read.
SELECT (SELECT pg_catalog.substr(setting, 10)
        FROM pg_catalog.pg_db_role_setting s, pg_catalog.unnest(s.setconfig) setting
        WHERE setting ILIKE 'timezone=%'
          AND s.setrole IN (0, (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = session_user))
          AND s.setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()))
        ORDER BY s.setrole = 0, s.setdatabase = 0
        LIMIT 1) AS zone,
       pg_catalog.has_table_privilege('pg_catalog.pg_file_settings', 'SELECT')
         AND pg_catalog.has_function_privilege('pg_catalog.pg_show_all_file_settings()', 'EXECUTE') AS reads_files
