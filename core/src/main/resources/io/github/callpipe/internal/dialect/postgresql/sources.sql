-- The routines that some source may name, without source where they have none but may write; and the trigger functions of the tables that it may name, with those of their defaults that read the statement's time.
WITH wanted AS (SELECT ?::text::text[] AS names, ?::text AS own_schema)
SELECT n.nspname, p.proname, p.prokind = 'p' AS is_procedure, l.lanispl AND l.lanname <> 'plpgsql' AS is_in_other_language,
       CASE WHEN l.lanname NOT IN ('sql', 'plpgsql') OR n.nspname = 'pg_catalog' THEN NULL
            -- The definition of a body in standard SQL begins with words that would pass for a write.
            WHEN p.prosrc = '' THEN pg_catalog.regexp_replace(pg_catalog.pg_get_functiondef(p.oid), '^CREATE OR REPLACE', '')
            ELSE p.prosrc END AS source
FROM wanted, pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE (l.lanname IN ('sql', 'plpgsql') AND n.nspname <> 'pg_catalog' OR p.provolatile = 'v')
  AND (n.nspname || '.' || p.proname = ANY (names)
    OR p.proname::text = ANY (names) AND (n.nspname = own_schema OR pg_catalog.pg_function_is_visible(p.oid))
    OR p.oid IN (SELECT g.tgfoid
                 FROM pg_catalog.pg_trigger g
                 JOIN pg_catalog.pg_class c ON c.oid = g.tgrelid
                 WHERE g.tgenabled <> 'D' AND 'table ' || c.relname = ANY (names)))
UNION ALL
SELECT n.nspname, c.relname, false, false, pg_catalog.pg_get_expr(d.adbin, d.adrelid)
FROM wanted, pg_catalog.pg_attrdef d
JOIN pg_catalog.pg_class c ON c.oid = d.adrelid
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE CASE WHEN 'table ' || c.relname = ANY (names) THEN d.adbin::text ~ ':funcid 2648 ' END
