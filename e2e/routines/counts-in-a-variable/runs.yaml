# A failure repeats no call, so the last ticket has the number of the last row.
- command: call ticket
  rows: 2000
  exit: 3
  files: {out.csv: ["\n2000,2000\n"]}
