/** As JSON.parse, but an integer that a double would round comes back as its digits. SQLite's have 64 bits. */
export function parseExactly(text: string): unknown {
  if (!/[\s:]-?\d{16}/.test(text)) return JSON.parse(text);
  const isTooLong = (token: string) => /^-?\d{16,19}$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) => (isTooLong(token) ? `"${token}"` : token)));
}
