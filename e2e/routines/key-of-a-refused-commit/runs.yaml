# The first row fails at its commit, and so leaves its key to the second. The third is a duplicate.
- command: script --sql 'INSERT INTO payments VALUES (:id, :account)' --checkpoint c --once-per id --commit auto
  exit: 3
  queries: {SELECT account FROM payments: [7]}
- command: script --sql 'INSERT INTO payments VALUES (:id, :account)' --checkpoint c --once-per id --commit 100
  exit: 3
  queries: {SELECT account FROM payments: [7]}
- command: script --sql 'INSERT INTO payments VALUES (:id, :account)' --checkpoint c --once-per id --commit end
  exit: 3
  queries: {SELECT account FROM payments: [7]}
