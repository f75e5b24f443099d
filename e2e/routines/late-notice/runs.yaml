# No call is repeated. A sequence counts the calls, since no rollback takes its numbers back.
- command: call put --commit auto
  rows: 7000
  says: [6500, late]
  queries: {SELECT last_value FROM calls: [7000]}
- command: call put --commit 5000
  rows: 7000
  says: [6500, late]
  queries: {SELECT last_value FROM calls: [7000]}
