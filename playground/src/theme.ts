// The page follows the system's colour scheme until the visitor chooses the other one.

import { withStorage } from "./storage";

const KEY = "kernbox-playground-1:theme";
const root = document.documentElement;

export function restoreTheme() {
  withStorage("localStorage", (storage) => root.setAttribute("data-theme", storage.getItem(KEY) ?? "system"));
}

export function toggleTheme() {
  const isChosen = root.dataset.theme === "light" || root.dataset.theme === "dark";
  const isDark = isChosen ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const theme = isDark ? "light" : "dark";
  root.dataset.theme = theme;
  withStorage("localStorage", (storage) => storage.setItem(KEY, theme));
}
