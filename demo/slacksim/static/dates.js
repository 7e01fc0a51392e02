// Slack's date tokens, in the reader's time zone.
const UNITS = { year: 31536000, month: 2592000, day: 86400, hour: 3600, minute: 60, second: 1 };
const NEAR_DAYS = { "-1": "yesterday", 0: "today", 1: "tomorrow" };
const DATE_STYLES = { date: "long", date_short: "medium", date_long: "full" };

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = Object.entries(UNITS).find(([, each]) => Math.abs(seconds) >= each) ?? ["second", 1];
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit);
}

function nearDay(date) {
  const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
  return NEAR_DAYS[Math.round((midnight(date) - midnight(Date.now())) / 1000 / UNITS.day)];
}

function token(name, date) {
  const style = DATE_STYLES[name.replace(/_pretty$/, "")];
  if (style) return (name.endsWith("_pretty") && nearDay(date)) || date.toLocaleDateString("en", { dateStyle: style });
  if (name === "date_num") return date.toLocaleDateString("sv");
  if (name === "date_slash") return date.toLocaleDateString("en");
  if (name === "time") return date.toLocaleTimeString("en", { timeStyle: "short" });
  if (name === "time_secs") return date.toLocaleTimeString("en", { timeStyle: "medium" });
  return name === "ago" ? ago(date) : `{${name}}`;
}

// Empty when `seconds` is not a time.
export function formatDate(seconds, format) {
  const date = new Date(seconds * 1000);
  return Number.isNaN(date.getTime()) ? "" : format.replace(/\{((?:date|time|ago)\w*)\}/g, (_, name) => token(name, date));
}
