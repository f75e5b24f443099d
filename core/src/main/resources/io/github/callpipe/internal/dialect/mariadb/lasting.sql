-- A table without transactions, in the given schema or the connection's. Naming each schema spares the server the others.
SELECT 1 FROM information_schema.ENGINES e
JOIN (SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = ?
      UNION SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()) t ON t.ENGINE = e.ENGINE
WHERE e.TRANSACTIONS <> 'YES'
