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

/** `bytes.fromhex(text)`, or null. */
export function parseHex(/** @type {string} */ text) {
  if (text.replace(/[ \t-\r]|[\da-f]{2}/gi, "") !== "") return null;
  return (text.match(/\w\w/g) ?? []).map((pair) => Number.parseInt(pair, 16));
}

// JavaScript has no names for Unicode's numeric types. These are the digits that are not decimal, and the numerals
// that are letters.
const DIGITS =
  /^[\p{Nd}²³¹፩-፱᧚⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒\u{10a40}-\u{10a43}\u{10e60}-\u{10e68}\u{11052}-\u{1105a}\u{1f100}-\u{1f10a}]+$/u;
const NUMERALS =
  /^[\p{N}㐅㒃㠪㭍一七万三九二五亖亿什仟仨伍佰億兆兩八六十千卄卅卌叁参參叄四壱壹幺廾廿弌弍弎弐拾捌柒漆玖百肆萬貮貳贰阡陆陌陸零\u{f96b}\u{f973}\u{f978}\u{f9b2}\u{f9d1}\u{f9d3}\u{f9fd}\u{20001}\u{20064}\u{200e2}\u{20121}\u{2092a}\u{20983}\u{2098c}\u{2099c}\u{20aea}\u{20afd}\u{20b19}\u{22390}\u{22998}\u{23b1b}\u{2626d}\u{2f890}]+$/u;

/** @param {string} character */
function titled(character) {
  if (!/\p{Changes_When_Titlecased}/u.test(character)) return character;
  const [point = 0, upper] = [character.codePointAt(0), character.toUpperCase()];
  // A digraph has its three cases in a row.
  if (/[Ǆ-ǌǱ-ǳ]/.test(character)) return String.fromCodePoint((upper.codePointAt(0) ?? 0) + 1);
  // In Greek, an iota beneath a letter stays there.
  if (/[ᾀ-ᾯᾳῃῳ]/.test(character)) return String.fromCodePoint(point + (point < 0x1fb0 ? 8 : 9));
  if (character.normalize("NFD").lastIndexOf("\u0345") > 0) return `${upper.slice(0, -1)}\u0345`;
  return upper.replace(/(?<=\p{Cased}).+/u, (rest) => rest.toLowerCase());
}

/** Cherokee folds to its capitals, and the dotless i to itself. @param {string} character */
function folded(character) {
  const upper = character.toLowerCase().toUpperCase();
  return character === "ı" ? character : /\p{Script=Cherokee}/u.test(character) ? upper : upper.toLowerCase();
}

const FINAL_SIGMA =
  /(?<=(?!\p{Case_Ignorable})\p{Cased}\p{Case_Ignorable}*)Σ(?!\p{Case_Ignorable}*(?!\p{Case_Ignorable})\p{Cased})/uy;

/** `change` gives a character's new form, or nothing for lower case. @param {string} text @param {(character: string, at: number) => string | false} change */
const recased = (text, change) =>
  text.replace(/./gsu, (character, at) => {
    FINAL_SIGMA.lastIndex = at;
    return change(character, at) || (character === "Σ" && FINAL_SIGMA.test(text) ? "ς" : character.toLowerCase());
  });

const followsCased = (/** @type {string} */ text, /** @type {number} */ at) =>
  /\p{Cased}$/u.test(text.slice(Math.max(at - 2, 0), at));

/** @type {Record<string, (text: string) => string | boolean>} */
const TEXT_METHODS = {
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  swapcase: (text) =>
    recased(text, (one) => !/\p{Uppercase}/u.test(one) && (/\p{Lowercase}/u.test(one) ? one.toUpperCase() : one)),
  capitalize: (text) => recased(text, (one, at) => at === 0 && titled(one)),
  title: (text) => recased(text, (one, at) => !followsCased(text, at) && titled(one)),
  casefold: (text) => text.replace(/./gsu, folded),
  isalpha: (text) => /^\p{L}+$/u.test(text),
  isalnum: (text) => /^[\p{L}\p{N}]+$/u.test(text),
  isdecimal: (text) => /^\p{Nd}+$/u.test(text),
  isdigit: (text) => DIGITS.test(text),
  isnumeric: (text) => NUMERALS.test(text),
  isidentifier: (text) => /^[\p{XID_Start}_]\p{XID_Continue}*$/u.test(text),
  isprintable: (text) => !/(?! )[\p{C}\p{Z}]/u.test(text),
  isupper: (text) => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text),
  islower: (text) => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text),
  istitle: (text) =>
    /\p{Cased}/u.test(text) && !/(?<!\p{Cased})\p{Lowercase}|\p{Cased}[\p{Uppercase}\p{Lt}]/u.test(text),
};

/** Bytes are the characters with the same numbers. @param {string} text @param {string} method @param {boolean} isOfBytes */
export function callMethod(text, method, isOfBytes) {
  if (method === "hex") return text.replace(/./gs, (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
  // Bytes beyond ASCII have no case, like the private characters that stand in for them meanwhile.
  const moved = (/** @type {string} */ byte) => String.fromCharCode(byte.charCodeAt(0) ^ 0xe000);
  const result = TEXT_METHODS[method]?.(isOfBytes ? text.replace(/[\x80-\xff]/g, moved) : text) ?? false;
  return isOfBytes && typeof result === "string" ? result.replace(/[\ue080-\ue0ff]/g, moved) : result;
}
