// Python's hashes, as with PYTHONHASHSEED=0, the order that they give a set, and the digest with which `random` seeds.

const HASH_MODULUS = 2n ** 61n - 1n;
const [NONE_HASH, INFINITY_HASH, IMAGINARY_FACTOR] = [0xfca86420n, 314159n, 1000003n];

const wrapped = (/** @type {bigint} */ word) => BigInt.asUintN(64, word);
const rotatedLeft = (/** @type {bigint} */ word, /** @type {bigint} */ count) =>
  wrapped((word << count) | (word >> (64n - count)));
const asHash = (/** @type {bigint} */ word, instead = -2n) =>
  wrapped(~word) === 0n ? instead : BigInt.asIntN(64, word);

/** Of None or a number. @param {undefined | boolean | bigint | number | { re: number, im: number }} value @returns {bigint} */
export function numberHash(value) {
  if (value === undefined) return NONE_HASH;
  if (typeof value === "object") return asHash(numberHash(value.re) + IMAGINARY_FACTOR * numberHash(value.im));
  if (typeof value !== "number") return asHash(BigInt(value) % HASH_MODULUS);
  if (!Number.isFinite(value)) return BigInt(Math.sign(value) || 0) * INFINITY_HASH;
  // Two has the order 61 here, so halving is doubling 60 times.
  let [whole, halvings] = [value, 0n];
  while (!Number.isInteger(whole)) [whole, halvings] = [2 * whole, halvings + 1n];
  return numberHash(BigInt(whole) << ((60n * halvings) % 61n));
}

/** SipHash-1-3. @param {Uint8Array} bytes */
export function bytesHash(bytes) {
  if (bytes.length === 0) return 0n;
  const words = new BigUint64Array((bytes.length >> 3) + 1);
  const view = new Uint8Array(words.buffer);
  view.set(bytes);
  view[view.length - 1] = bytes.length;
  let [a, b, c, d] = [0x736f6d6570736575n, 0x646f72616e646f6dn, 0x6c7967656e657261n, 0x7465646279746573n];
  const round = () => {
    [a, c] = [wrapped(a + b), wrapped(c + d)];
    [a, b, d] = [rotatedLeft(a, 32n), rotatedLeft(b, 13n) ^ a, rotatedLeft(d, 16n) ^ c];
    [a, c] = [wrapped(a + d), wrapped(c + b)];
    [b, c, d] = [rotatedLeft(b, 17n) ^ c, rotatedLeft(c, 32n), rotatedLeft(d, 21n) ^ a];
  };
  for (const word of words) {
    d ^= word;
    round();
    a ^= word;
  }
  c ^= 0xffn;
  for (let count = 0; count < 3; count++) round();
  return asHash(a ^ b ^ c ^ d);
}

/** Python keeps a text in the narrowest units that hold it. @param {number[]} points */
export function textHash(points) {
  const most = points.reduce((a, b) => Math.max(a, b), 0);
  return bytesHash(
    new Uint8Array(new (most < 0x100 ? Uint8Array : most < 0x10000 ? Uint16Array : Uint32Array)(points).buffer),
  );
}

/** @param {bigint[]} hashes */
export function tupleHash(hashes) {
  const [first, second, fifth] = [11400714785074694791n, 14029467366897019727n, 2870177450012600261n];
  const state = hashes.reduce((sum, hash) => rotatedLeft(wrapped(sum + hash * second), 31n) * first, fifth);
  return asHash(state + (BigInt(hashes.length) ^ fifth ^ 3527539n), 1546275796n);
}

/** @param {bigint[]} hashes */
export function frozenSetHash(hashes) {
  const start = BigInt(hashes.length + 1) * 1927868237n;
  const mixed = wrapped(hashes.reduce((sum, hash) => sum ^ ((hash ^ 89869747n ^ (hash << 16n)) * 3644798167n), start));
  return asHash((mixed ^ (mixed >> 11n) ^ (mixed >> 25n)) * 69069n + 907133923n, 590923713n);
}

/** The items in the order of the slots that they get, if they are added in turn. @template T @param {T[]} items @param {(item: T) => bigint} hashOf */
export function inSetOrder(items, hashOf) {
  /** @type {{ item: T, hash: bigint }[]} */
  let slots = Array(8);
  const place = (/** @type {{ item: T, hash: bigint }} */ entry) => {
    const mask = BigInt(slots.length - 1);
    for (let [rest, start] = [entry.hash, entry.hash & mask]; ; start = (5n * start + 1n + rest) & mask) {
      for (let at = Number(start); at <= (start + 9n <= mask ? start + 9n : start); at++) {
        slots[at] ??= entry;
        if (slots[at] === entry) return;
      }
      rest >>= 5n;
    }
  };
  for (const [before, item] of items.entries()) {
    place({ item, hash: wrapped(hashOf(item)) });
    if (5 * (before + 1) < 3 * (slots.length - 1)) continue;
    const entries = slots.filter(Boolean);
    slots = Array(2 ** (32 - Math.clz32(entries.length * (entries.length > 50_000 ? 2 : 4))));
    entries.forEach(place);
  }
  return slots.filter(Boolean).map(({ item }) => item);
}

/** The first 64 bits after the point of a root of each of the first primes. @param {number} count @param {bigint} degree */
function primeRoots(count, degree) {
  /** @type {bigint[]} */
  const primes = [];
  for (let number = 2n; primes.length < count; number++)
    if (primes.every((prime) => number % prime)) primes.push(number);
  return primes.map((prime) => {
    let root = 0n;
    for (let bit = 1n << 68n; bit > 0; bit >>= 1n) if ((root | bit) ** degree <= prime << (64n * degree)) root |= bit;
    return wrapped(root);
  });
}

/** @param {number[]} data */
export function sha512(data) {
  const message = new DataView(new ArrayBuffer(128 * Math.ceil((data.length + 17) / 128)));
  new Uint8Array(message.buffer).set([...data, 0x80]);
  message.setBigUint64(message.byteLength - 8, BigInt(8 * data.length));
  const turns = (/** @type {bigint} */ word, /** @type {bigint[]} */ ...counts) =>
    counts.reduce((sum, count) => sum ^ rotatedLeft(word, 64n - count), 0n);
  const constants = primeRoots(80, 3n);
  let state = primeRoots(8, 2n);
  for (let start = 0; start < message.byteLength; start += 128) {
    const schedule = Array.from({ length: 16 }, (_, at) => message.getBigUint64(start + 8 * at));
    let working = state;
    for (const constant of constants) {
      const [[word = 0n, next = 0n], late = 0n] = [schedule, schedule[14]];
      const spread = (turns(next, 1n, 8n) ^ (next >> 7n)) + (turns(late, 19n, 61n) ^ (late >> 6n));
      schedule.push(wrapped(word + (schedule[9] ?? 0n) + spread));
      schedule.shift();
      const [a = 0n, b = 0n, c = 0n, d = 0n, e = 0n, f = 0n, g = 0n, h = 0n] = working;
      const sum = h + turns(e, 14n, 18n, 41n) + ((e & f) ^ (~e & g)) + constant + word;
      working = [sum + turns(a, 28n, 34n, 39n) + ((a & b) ^ (a & c) ^ (b & c)), a, b, c, d + sum, e, f, g].map(wrapped);
    }
    state = state.map((word, at) => wrapped(word + (working[at] ?? 0n)));
  }
  return [...new Uint8Array(BigUint64Array.from(state.reverse()).buffer).reverse()];
}
