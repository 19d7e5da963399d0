// What the library leaves to Python in the methods of text, and in reading numbers from it.

const ASCII_SPACE = /^[ \t-\r]+|[ \t-\r]+$/g;

/** Python takes the digits and the spaces of any script. Each script has its digits in a row, from zero. */
function asciiNumeral(/** @type {string} */ text) {
  const digitOf = (/** @type {string} */ digit) => {
    let [point, below] = [digit.codePointAt(0) ?? 0, 0];
    while (/\p{Nd}/u.test(String.fromCodePoint(--point))) below++;
    return `${below % 10}`;
  };
  return text
    .replace(/\p{Nd}/gu, digitOf)
    .replace(/[\p{Z}\x85]/gu, " ")
    .replace(ASCII_SPACE, "");
}

/** `float(text)`, or null. */
export function parseReal(/** @type {string} */ text) {
  const numeral = asciiNumeral(text).replace(/(?<=\d)_(?=\d)/g, "");
  if (/^[-+]?nan$/i.test(numeral)) return Number.NaN;
  if (/^[-+]?inf(inity)?$/i.test(numeral)) return numeral.startsWith("-") ? -Infinity : Infinity;
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(numeral) ? Number(numeral) : null;
}

/** `int(text, base)`, or null. @param {string} text @param {number} base */
export function parseWhole(text, base) {
  const [, sign, body = ""] = /^([-+]?)(\w+)$/.exec(asciiNumeral(text))?.map((part) => part.toLowerCase()) ?? [];
  const named = { "0b": 2, "0o": 8, "0x": 16 }[body.slice(0, 2)];
  const radix = base || (named ?? 10);
  const digits = named === radix ? body.replace(/^.._?/, "") : body;
  if (radix < 2 || radix > 36 || !/^[^_]+(_[^_]+)*$/.test(digits)) return null;
  let size = 0n;
  for (const digit of digits.replaceAll("_", "")) {
    if (Number.parseInt(digit, 36) >= radix) return null;
    size = size * BigInt(radix) + BigInt(Number.parseInt(digit, 36));
  }
  if (base === 0 && !named && size !== 0n && digits.startsWith("0")) return null;
  return sign === "-" ? -size : size;
}

/** The library's `text/portable.py` names them too. @type {Record<string, (text: string) => string | boolean>} */
export const TEXT_METHODS = {
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  isalpha: (text) => /^\p{L}+$/u.test(text),
  isalnum: (text) => /^[\p{L}\p{N}]+$/u.test(text),
  isupper: (text) => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text),
  islower: (text) => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text),
};
