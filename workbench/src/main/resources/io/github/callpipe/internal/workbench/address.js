// The page's address, which names the routine or job, and the run that is shown.

export function current() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const kind = ['procedure', 'function', 'job'].find(word => parts.has(word));
  return {target: kind ? {name: parts.get(kind), kind} : null, run: parts.get('run')};
}

export const href = ({name, kind}, run) => `#${new URLSearchParams({[kind]: name, ...(run ? {run} : {})})}`;

export const isSame = (one, other) => one?.name === other?.name && one?.kind === other?.kind;
