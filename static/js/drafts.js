// What is typed into a form[data-draft] outlives a reload, until it is sent or cancelled.

const PREFIX = "harnessweb draft ";

function keyOf(form) {
  const hidden = [...form.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])")];
  const place = Object.fromEntries(hidden.map((input) => [input.name, input.value]));
  return PREFIX + JSON.stringify([form.getAttribute("action"), place]);
}

const typedIn = (form) => [...form.querySelectorAll("textarea:enabled, [type=text]:enabled")];

export function keep(form) {
  const typed = typedIn(form).filter((field) => field.value !== field.defaultValue);
  if (!typed.length) return forget(form);
  const values = Object.fromEntries(typed.map((field) => [field.name, field.value]));
  localStorage.setItem(keyOf(form), JSON.stringify(values));
}

export function restore(form) {
  const values = JSON.parse(localStorage.getItem(keyOf(form)) ?? "{}");
  for (const field of typedIn(form)) field.value = values[field.name] ?? field.value;
}

export function forget(form) {
  localStorage.removeItem(keyOf(form));
}

// Each draft that would be sent to an address beneath this one, with its hidden fields.
export function under(url) {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => {
      const [action, place] = JSON.parse(key.slice(PREFIX.length));
      return { key, action, place, text: Object.values(JSON.parse(localStorage.getItem(key))).join(" ") };
    })
    .filter(({ action }) => action.startsWith(url));
}
