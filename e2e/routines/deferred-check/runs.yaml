# Row 3 repairs the reference of row 2, but only if the two share a transaction.
- command: call put --batch 100
  rows: 4
  exit: 3
  queries: {SELECT id FROM nodes ORDER BY id: [1, 3, 4]}
- command: call put --checkpoint c
  rows: 4
  exit: 3
  queries: {SELECT id FROM nodes ORDER BY id: [1, 3, 4]}
- command: call put --commit end
  rows: 4
  queries: {SELECT id FROM nodes ORDER BY id: [1, 2, 3, 4]}
