-- A row for each parameter, or one for a routine without any. The arguments: a name, or null for all; twice.
SELECT p.oid, n.nspname, p.proname, p.prokind = 'p' AS is_procedure, p.prorettype, p.proretset,
       pg_catalog.obj_description(p.oid, 'pg_proc') AS comment,
       n.nspname IN ('pg_catalog', 'information_schema') AS is_system,
       a.position, a.type, coalesce(p.proargnames[a.position], '') AS name,
       coalesce(p.proargmodes[a.position], 'i') AS mode,
       CASE WHEN p.pronargdefaults > 0 THEN pg_catalog.pg_get_function_arg_default(p.oid, a.position::int) END AS fallback
FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
LEFT JOIN LATERAL pg_catalog.unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]))
  WITH ORDINALITY a (type, position) ON true
WHERE p.prokind IN ('f', 'p')
  AND NOT pg_catalog.pg_is_other_temp_schema(n.oid)
  AND (?::text IS NULL OR pg_catalog.lower(p.proname::text COLLATE "default") = pg_catalog.lower(?::text))
ORDER BY n.nspname, p.proname, p.oid, a.position
