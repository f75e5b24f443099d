# All calls of one loop would have the same time, so each call needs a statement of its own.
- command: call put
  rows: 50
  says: [one at a time, statement_timestamp()]
  queries: {SELECT count(*) FROM t: [50]}
