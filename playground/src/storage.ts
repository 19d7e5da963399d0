/** Storage can be forbidden or full, and then this gives nothing. */
export function withStorage<T>(name: "localStorage" | "sessionStorage", use: (storage: Storage) => T): T | undefined {
  try {
    return use(window[name]);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}
