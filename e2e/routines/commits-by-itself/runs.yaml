# Its calls still share round trips.
- command: call put
  rows: 600
  most-round-trips: 299
  queries: {SELECT COUNT(*) FROM t: [1200]}
- command: call put --checkpoint c
  rows: 600
  most-round-trips: 299
  queries: {SELECT COUNT(*) FROM t: [1200]}
