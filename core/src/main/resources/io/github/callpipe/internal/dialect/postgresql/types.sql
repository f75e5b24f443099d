-- A row for each attribute of the given types, or one for a type without any.
SELECT t.oid, n.nspname, t.typname, pg_catalog.format_type(t.oid, NULL) AS shown, t.typtype, t.typdelim,
       t.typbasetype, t.typtypmod, pg_catalog.has_schema_privilege(n.oid, 'USAGE') AS can_be_named,
       CASE WHEN t.typinput = 'pg_catalog.array_in'::regproc THEN t.typelem ELSE 0 END AS element,
       a.attname, a.atttypid, a.atttypmod,
       CASE WHEN t.typname = 'money' THEN 0::money::text END AS no_money,
       CASE WHEN t.typname = 'money' THEN pg_catalog.scale(0::money::numeric) END AS money_scale
FROM pg_catalog.pg_type t
JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped
WHERE t.oid = ANY (?::text::oid[])
ORDER BY t.oid, a.attnum
