# The output of a run with a checkpoint has every row that the routine returned.
- command: call put --checkpoint c
  rows: 25
  files: {out.csv: ["n,twice\n1,2\n", "\n11,22\n", "\n21,42\n"]}
  queries: {SELECT COUNT(*) FROM t: [25]}
