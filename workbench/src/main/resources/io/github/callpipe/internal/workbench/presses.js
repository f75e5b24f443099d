// A press counts once: not again for the second half of a double click, nor for a key that is held.

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener(
  'click',
  event => {
    if (event.detail > 1 && event.target.closest('.actions button, #outcome button')) {
      swallow(event);
    }
  },
  true,
);

addEventListener(
  'keydown',
  event => {
    if (
      event.repeat &&
      event.key === 'Enter' &&
      (event.ctrlKey || event.metaKey || !event.target.matches('textarea'))
    ) {
      swallow(event);
    }
  },
  true,
);
