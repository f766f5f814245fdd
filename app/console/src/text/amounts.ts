const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (amount: number): string => whole.format(amount);

export const shortCount = (amount: number): string => (amount < 1e5 ? count(amount) : compact.format(amount));

export const counted = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function bytes(amount: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let power = 0;
  while (amount >= 1000 * 1024 ** power && power < units.length - 1) ++power;
  return `${threeDigits.format(amount / 1024 ** power)} ${units[power] ?? ""}`;
}

export function duration(millis: number): string {
  if (millis < 1000) return `${count(millis)} ms`;
  if (millis < 120_000) return `${threeDigits.format(millis / 1000)} s`;
  const minutes = Math.round(millis / 60_000);
  if (minutes < 120) return `${minutes} min`;
  const hours = Math.round(minutes / 60);
  return hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} days`;
}

/** To the second, in UTC like the data. */
export const moment = (time: string | number): string => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** Druid spells the ends of all time as years of nine digits. */
export const chunkBound = (time: string): string => (/^\d{4}-/.test(time) ? moment(time).replace(" 00:00:00", "") : "");

export function chunkRange(start: string, end: string): string {
  const [from, to] = [chunkBound(start), chunkBound(end)];
  return from === "" && to === "" ? "All time" : `${from || "…"} to ${to || "…"}`;
}
