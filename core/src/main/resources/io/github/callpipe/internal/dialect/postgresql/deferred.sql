-- The constraints that a new transaction defers. A name stands for every constraint of that name in its schema, and
-- one that cannot be deferred would fail SET CONSTRAINTS.
SELECT pg_catalog.string_agg(name, ', ')
FROM (SELECT pg_catalog.format('%s.%I', connamespace::regnamespace, conname) AS name
      FROM pg_catalog.pg_constraint
      WHERE pg_catalog.has_schema_privilege(connamespace, 'USAGE') AND NOT pg_catalog.pg_is_other_temp_schema(connamespace)
      GROUP BY connamespace, conname
      HAVING pg_catalog.bool_or(condeferred) AND pg_catalog.bool_and(condeferrable)) deferred
