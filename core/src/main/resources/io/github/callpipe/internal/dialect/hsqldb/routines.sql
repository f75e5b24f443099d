-- A row for each parameter, or one for a routine without any. The arguments: a name, or null for all; twice.
SELECT r.specific_schema, r.specific_name, r.routine_name, r.routine_type, r.dtd_identifier AS returned,
       (SELECT MAX(c.comment) FROM information_schema.system_comments c
        WHERE c.object_schema = r.routine_schema AND c.object_name IN (r.routine_name, r.specific_name)
          AND c.object_type LIKE '%ROUTINE') AS remark,
       p.ordinal_position, p.parameter_name, p.parameter_mode, p.dtd_identifier
FROM information_schema.routines r
LEFT JOIN information_schema.parameters p
  ON p.specific_schema = r.specific_schema AND p.specific_name = r.specific_name
WHERE CAST(? AS VARCHAR(4000)) IS NULL OR UPPER(r.routine_name) = UPPER(CAST(? AS VARCHAR(4000)))
ORDER BY r.specific_schema, r.routine_name, r.specific_name, p.ordinal_position
