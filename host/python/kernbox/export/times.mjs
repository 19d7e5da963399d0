// Python's and NumPy's times: as text, from text, and scaled. Days and microseconds count from 1970.

import { PythonError } from "./numerals.mjs";

export const MICROSECONDS_IN_DAY = 86_400_000_000n;
const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");
const MONTHS = "January February March April May June July August September October November December".split(" ");
const BASES = "Y M W D h m s ms us ns ps fs as generic".split(" ");
const SPAN_WORDS = "years months weeks days hours minutes seconds milliseconds microseconds nanoseconds".split(" ");
const FINEST_WORDS = ["picoseconds", "femtoseconds", "attoseconds", "generic time units"];
const ATTOSECONDS = 10n ** 18n;

/** @param {bigint} top @param {bigint} bottom @returns {[bigint, bigint]} */
function divmod(top, bottom) {
  const rest = ((top % bottom) + bottom) % bottom;
  return [(top - rest) / bottom, rest];
}

const filled = (/** @type {number | bigint} */ number, width = 2) =>
  number < 0 ? `-${`${-number}`.padStart(width - 1, "0")}` : `${number}`.padStart(width, "0");

const dayOf = (/** @type {number} */ year, month = 1, day = 1) =>
  new Date(0).setUTCFullYear(year, month - 1, day) / 864e5;
const weekdayOf = (/** @type {number} */ day) => ((day % 7) + 10) % 7;
/** The Monday of ISO's first week. */
const firstMonday = (/** @type {number} */ year) => dayOf(year, 1, 4) - weekdayOf(dayOf(year, 1, 4));

/** The calendar repeats every 400 years, and `Date` knows some of them. @returns {[bigint, number, number]} */
function calendarDate(/** @type {bigint} */ day) {
  const [cycles, rest] = divmod(day, 146_097n);
  const date = new Date(Number(rest) * 864e5);
  return [BigInt(date.getUTCFullYear()) + 400n * cycles, date.getUTCMonth() + 1, date.getUTCDate()];
}

/** @param {bigint} microseconds */
export function momentOf(microseconds) {
  const [days, rest] = divmod(microseconds, MICROSECONDS_IN_DAY);
  const [[year, month, day], seconds] = [calendarDate(days), Number(rest / 1_000_000n)];
  const [hour, minute, second] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return {
    days: Number(days),
    year: Number(year),
    month,
    day,
    hour,
    minute,
    second,
    fraction: Number(rest % 1_000_000n),
  };
}

/** `str` and `repr` of a date or a datetime. @param {bigint} microseconds @param {boolean} hasTime */
export function momentTexts(microseconds, hasTime) {
  const { year, month, day, hour, minute, second, fraction } = momentOf(microseconds);
  const date = `${filled(year, 4)}-${filled(month)}-${filled(day)}`;
  if (!hasTime) return [date, `datetime.date(${year}, ${month}, ${day})`];
  const fields = [year, month, day, hour, minute, second, fraction].slice(0, fraction ? 7 : second ? 6 : 5);
  const time = `${filled(hour)}:${filled(minute)}:${filled(second)}${fraction ? `.${filled(fraction, 6)}` : ""}`;
  return [`${date} ${time}`, `datetime.datetime(${fields.join(", ")})`];
}

/** The days, seconds and microseconds of a timedelta. */
export function spanFields(/** @type {bigint} */ microseconds) {
  const [days, rest] = divmod(microseconds, MICROSECONDS_IN_DAY);
  return [days, ...divmod(rest, 1_000_000n)];
}

export function spanTexts(/** @type {bigint} */ microseconds) {
  const fields = spanFields(microseconds);
  const [days] = fields;
  const time = momentTexts(divmod(microseconds, MICROSECONDS_IN_DAY)[1], true)[0]?.slice(11).replace(/^0/, "");
  const named = ["days", "seconds", "microseconds"].flatMap((name, at) => (fields[at] ? `${name}=${fields[at]}` : []));
  const head = days ? `${days} day${days === 1n || days === -1n ? "" : "s"}, ` : "";
  return [head + time, `datetime.timedelta(${named.join(", ") || 0})`];
}

/** In the C locale. Before 3.13, Python leaves a year to the C library, which does not pad it. */
export function strftime(
  /** @type {bigint} */ microseconds,
  /** @type {string} */ format,
  /** @type {number} */ release,
) {
  const { days, year, month, day, hour, minute, second, fraction } = momentOf(microseconds);
  const [weekday, ordinal] = [weekdayOf(days), days - dayOf(year)];
  const isoYear = [year + 1, year, year - 1].find((each) => firstMonday(each) <= days) ?? year;
  const [dayName = "", monthName = ""] = [WEEKDAYS[weekday], MONTHS[month - 1]];
  const [time, yearWidth] = [`${filled(hour)}:${filled(minute)}:${filled(second)}`, release >= 13 ? 4 : 1];
  /** @type {Record<string, string | number>} */
  const directives = {
    ...{
      a: dayName.slice(0, 3),
      A: dayName,
      b: monthName.slice(0, 3),
      B: monthName,
      u: weekday + 1,
      w: (weekday + 1) % 7,
    },
    ...{
      d: filled(day),
      j: filled(ordinal + 1, 3),
      m: filled(month),
      y: filled(year % 100),
      Y: filled(year, yearWidth),
    },
    ...{ H: filled(hour), I: filled(hour % 12 || 12), M: filled(minute), S: filled(second), f: filled(fraction, 6) },
    ...{ p: hour < 12 ? "AM" : "PM", X: time, z: "", Z: "", "%": "%", G: filled(isoYear, yearWidth) },
    c: `${dayName.slice(0, 3)} ${monthName.slice(0, 3)} ${`${day}`.padStart(2)} ${time} ${year}`,
    x: `${filled(month)}/${filled(day)}/${filled(year % 100)}`,
    U: filled(Math.floor((ordinal + 7 - ((weekday + 1) % 7)) / 7)),
    V: filled(Math.floor((days - firstMonday(isoYear)) / 7) + 1),
    W: filled(Math.floor((ordinal + 7 - weekday) / 7)),
  };
  return format.replace(/%(.?)/gs, (_, letter) => {
    if (letter in directives) return `${directives[letter]}`;
    const message = "the format of a date in a kernel can have only the directives that Python's manual lists";
    throw new PythonError("BeyondLimit", message);
  });
}

// A digit after a week is its day, unless only the other reading leaves a time.
const ISO_DATES = [
  /^(\d{4})(-?)(?:(\d\d)\2(\d\d)|W(\d\d)\2(\d))(?:.(.*))?$/su,
  /^(\d{4})(-?)()()W(\d\d)()(?:.(.*))?$/su,
];
const ISO_TIME = /^(\d\d)(?:(:?)(\d\d)(?:\2(\d\d))?)?(?:[.,](\d+))?(Z|[-+]\d\d(?::?\d\d){0,2}(?:[.,]\d+)?)?$/;

/** The microseconds of `fromisoformat`, or null. @param {string} text @param {boolean} hasTime @param {number} release */
export function parseIso(text, hasTime, release) {
  const readings = ISO_DATES.map((form) => form.exec(text));
  const found = readings.find((each) => each && (each[7] === undefined || (hasTime && ISO_TIME.test(each[7]))));
  if (!found) return null;
  const [, year = 1, , month = 1, day = 1, week = 1, weekday = 1] = found.map((part) => Number(part || 1));
  const isWeek = found[5] !== undefined;
  const days = isWeek ? firstMonday(year) + 7 * (week - 1) + weekday - 1 : dayOf(year, month, day);
  const isDate = isWeek
    ? week >= 1 && weekday >= 1 && weekday <= 7 && days < firstMonday(year + 1)
    : month >= 1 && month <= 12 && day >= 1 && days < dayOf(year, month + 1);
  const [, hour = "0", , minute = "0", second, digits, zone] = ISO_TIME.exec(found[7] ?? "00") ?? [];
  const seconds = 3600 * Number(hour) + 60 * Number(minute) + Number(second ?? 0);
  const time = BigInt(seconds) * 1_000_000n + BigInt((digits ?? "").padEnd(6, "0").slice(0, 6));
  const isTime = Number(minute) < 60 && Number(second ?? 0) < 60 && (release < 14 || !digits || second);
  const count = BigInt(days) * MICROSECONDS_IN_DAY + time;
  const isInDay = time < MICROSECONDS_IN_DAY + BigInt(release >= 14);
  if (!isDate || !isTime || !isInDay || year < 1 || momentOf(count).year > 9999) return null;
  if (zone) throw new PythonError("BeyondLimit", "a datetime in a kernel cannot have a time zone");
  return count;
}

/** A timedelta times a float or over it, rounded once; null if that is none. @param {bigint} span @param {number} factor */
export function scaledSpan(span, factor, isDivided = false) {
  if (!Number.isFinite(factor)) return null;
  let [whole, power] = [factor, 1n];
  while (!Number.isInteger(whole)) [whole, power] = [2 * whole, 2n * power];
  const [top, bottom] = isDivided
    ? [span * power * BigInt(Math.sign(whole)), BigInt(Math.abs(whole))]
    : [span * BigInt(whole), power];
  const [below, rest] = divmod(top, bottom);
  const parts = divmod(
    below + BigInt(2n * rest > bottom || (2n * rest === bottom && below % 2n !== 0n)),
    MICROSECONDS_IN_DAY,
  );
  return Math.abs(Number(parts[0])) <= 999_999_999 ? parts : null;
}

/** A `datetime64` or a `timedelta64`. NaT has no count. @typedef {{ isDate: boolean, count: bigint | null, base: string, multiple: bigint }} NumpyTime */

/** The attoseconds since 1970 or in a span, unless its unit has no length. @param {NumpyTime} time */
export function attosecondsOf({ isDate, count, base, multiple }) {
  const [rank, total] = [BASES.indexOf(base), (count ?? 0n) * multiple];
  if (rank >= 2) {
    const seconds = [604_800n, 86_400n, 3600n, 60n][rank - 2];
    return base === "generic" ? null : total * (seconds ? seconds * ATTOSECONDS : 1000n ** BigInt(12 - rank));
  }
  const [cycles, months] = divmod(rank === 0 ? 12n * total : total, 4800n);
  return isDate ? (cycles * 146_097n + BigInt(dayOf(1970, Number(months) + 1))) * 86_400n * ATTOSECONDS : null;
}

/** @param {NumpyTime} time */
export function numpyTimeStr(time) {
  const { isDate, count, base, multiple } = time;
  const rank = BASES.indexOf(base);
  if (count === null) return "NaT";
  if (!isDate) return `${count * multiple} ${[...SPAN_WORDS, ...FINEST_WORDS][rank]}`;
  const [seconds, fraction] = divmod(attosecondsOf(time) ?? 0n, ATTOSECONDS);
  const [days, rest] = divmod(seconds, 86_400n);
  const [year, month, day] = calendarDate(days);
  const clock = `T${filled(rest / 3600n)}:${filled((rest / 60n) % 60n)}:${filled(rest % 60n)}.${filled(fraction, 18)}`;
  const length = [0, 3, 6, 6, 9, 12, 15][rank] ?? 16 + 3 * (rank - 6);
  return filled(year, 4) + `-${filled(month)}-${filled(day)}${clock}`.slice(0, length);
}

/** @param {NumpyTime} time @param {number} release */
export function numpyTimeRepr(time, release) {
  const { isDate, count, base, multiple } = time;
  const isTold = isDate && multiple === 1n && base !== "h" && (count !== null || release < 4);
  const unit =
    isTold || (base === "generic" && !(isDate && release >= 4)) ? "" : `,'${multiple === 1n ? "" : multiple}${base}'`;
  return `np.${isDate ? "datetime" : "timedelta"}64(${isDate || count === null ? `'${numpyTimeStr(time)}'` : count}${unit})`;
}
