// Asking the server, and what the explorer's other files share.
//
// explorer.html joins these files into one module, so what one exports needs no import.

export const byId = (id) => document.getElementById(id);
export const { viewer } = document.querySelector(".viewer");
export const figure = (value) => String(Number(value.toPrecision(3)));
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// A string among the children is text, never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The page's address holds the token, so a relative one carries it. With `body`, this posts.
export async function ask(route, query = {}, body = undefined) {
  const request = body && { method: "POST", body: JSON.stringify(body) };
  const answer = await fetch(`${route}?${new URLSearchParams(query)}`, request).catch(() => {
    throw new Error("posemill no longer answers. Start it again, and open the address it prints.");
  });
  const isJson = answer.headers.get("Content-Type") === "application/json";
  const result = isJson ? await answer.json() : { error: await answer.text() };
  if (result.error) throw new Error(result.error);
  return result;
}

// Backticks in a message mark code, as in the manual.
export const prose = (text) =>
  text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));

export function complain(error) {
  byId("error").replaceChildren(...(error ? prose(error.message) : []));
}

// The page's whole state is the query of its address.
export const address = {
  read: () => Object.fromEntries(new URLSearchParams(location.search)),
  write(changes, isStep) {
    const state = Object.entries({ ...address.read(), ...changes }).filter(([, value]) => value);
    history[isStep ? "pushState" : "replaceState"](null, "", `?${new URLSearchParams(state)}`);
  },
};
