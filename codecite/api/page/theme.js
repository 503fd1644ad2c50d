// Light or dark: the system's choice, until the user makes their own.

const THEME = "codecite.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const { dataset } = document.documentElement;
const apply = () => (dataset.theme = localStorage.getItem(THEME) ?? (system.matches ? "dark" : "light"));

document.getElementById("theme").addEventListener("click", () => {
  localStorage.setItem(THEME, dataset.theme === "dark" ? "light" : "dark");
  apply();
});
system.addEventListener("change", apply);
apply();
