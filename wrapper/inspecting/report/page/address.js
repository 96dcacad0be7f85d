// What a page shows is kept in its address, such as #search=-g&sort=time&command=12, so that it can
// be reloaded and passed on.

// A + stays a plus, so that #search=g++ can be typed.
export function readAddress() {
  return new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
}

// An empty value removes its key.
export function writeAddress(changes) {
  const entries = Object.entries({ ...Object.fromEntries(readAddress()), ...changes });
  const pairs = entries
    .filter(([, value]) => value)
    .map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  history.replaceState(null, "", `#${pairs.join("&")}`);
}

// Calls `follow` now, and whenever the reader goes to an address in this page.
export function onAddress(follow) {
  history.scrollRestoration = location.hash ? "manual" : "auto";
  follow();
  addEventListener("hashchange", follow);
  // A link to the address that is already shown raises no event, but should still lead there.
  document.addEventListener("click", (event) => {
    if (event.target.closest("a")?.href === location.href) {
      event.preventDefault(); // or the browser would move the focus again
      follow();
    }
  });
}

// Takes the eye and the keyboard to a section.
export function goToSection(node) {
  const title = node.querySelector("h2");
  title.tabIndex = -1;
  title.focus({ preventScroll: true });
  node.scrollIntoView();
}
