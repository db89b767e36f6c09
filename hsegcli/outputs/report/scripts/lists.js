// Small jobs on lists. They may be too long to spread into a call's arguments.

// The index of the first item that is `past` the point sought.
export function bisect(items, past) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (past(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const pluck = (rows, field) => rows.map((row) => row[field]);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
export const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
