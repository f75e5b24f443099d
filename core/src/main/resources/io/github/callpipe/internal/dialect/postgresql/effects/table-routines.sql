-- A call of each routine that may have run without any source naming it: those in the triggers, defaults and constraints of the tables that this transaction has locked for writing, and in the views and policies that it has used.
WITH locked AS (SELECT relation, mode <> 'AccessShareLock' AS is_written FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation')
SELECT pg_catalog.string_agg(DISTINCT pg_catalog.format('%I.%I()', n.nspname, p.proname), ', ')
FROM locked
JOIN (SELECT tableoid, oid, tgrelid, true FROM pg_catalog.pg_trigger WHERE tgenabled <> 'D'
      UNION ALL SELECT tableoid, oid, adrelid, true FROM pg_catalog.pg_attrdef
      UNION ALL SELECT tableoid, oid, conrelid, true FROM pg_catalog.pg_constraint
      UNION ALL SELECT tableoid, oid, ev_class, false FROM pg_catalog.pg_rewrite
      UNION ALL SELECT tableoid, oid, polrelid, false FROM pg_catalog.pg_policy) part (classid, objid, relation, needs_write)
  ON part.relation = locked.relation AND (is_written OR NOT needs_write)
JOIN pg_catalog.pg_depend d ON d.classid = part.classid AND d.objid = part.objid AND d.refclassid = 'pg_catalog.pg_proc'::pg_catalog.regclass
JOIN pg_catalog.pg_proc p ON p.oid = d.refobjid
JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
