-- Every piece of the database's own SQL that has to do with settings or the end of a transaction. A stored
-- expression names current_setting and set_config by their fixed ids.
WITH routines AS (
  SELECT p.oid::regproc::text AS label, CASE WHEN p.prosrc = '' THEN pg_catalog.pg_get_functiondef(p.oid) ELSE p.prosrc END AS source
  FROM pg_catalog.pg_proc p
  WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p')
), expressions (label, tree, relation) AS (
  SELECT polname, polqual, polrelid FROM pg_catalog.pg_policy
  UNION ALL SELECT polname, polwithcheck, polrelid FROM pg_catalog.pg_policy
  UNION ALL SELECT conname, conbin, conrelid FROM pg_catalog.pg_constraint WHERE contype = 'c'
  UNION ALL SELECT adrelid::regclass::name, adbin, adrelid FROM pg_catalog.pg_attrdef
)
SELECT label, source FROM routines WHERE source ~* $$set_config|current_setting|\m(set\s+(local|session|role)|on\s+commit)\M|\m(set|show)\s+"?\w+"?\.$$
UNION ALL
SELECT label::text, pg_catalog.pg_get_expr(tree, relation) FROM expressions WHERE tree::text ~ ':funcid (2077|2078|3294) '
UNION ALL
SELECT ev_class::regclass::text, pg_catalog.pg_get_ruledef(oid) FROM pg_catalog.pg_rewrite
WHERE CASE WHEN oid >= 16384 THEN ev_action::text ~ ':funcid (2077|2078|3294) ' END
