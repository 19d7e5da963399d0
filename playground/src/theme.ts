// The page follows the system's colour scheme until the visitor chooses the other one.

const KEY = "kernbox-playground-1:theme";
const root = document.documentElement;

/** Storage can be forbidden, and then the choice lasts only for this visit. */
function withStorage(use: (storage: Storage) => void) {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

export function restoreTheme() {
  withStorage((storage) => root.setAttribute("data-theme", storage.getItem(KEY) ?? "system"));
}

export function toggleTheme() {
  const isChosen = root.dataset.theme === "light" || root.dataset.theme === "dark";
  const isDark = isChosen ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = isDark ? "light" : "dark";
  root.dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
}
