import { hash } from "node:crypto";

/** The same seed and name give the same draws, in whatever order the run comes to ask for them. */
export function randomFor(seed, ...name) {
  let bytes = Buffer.alloc(0);
  let used = 0;
  function next() {
    if (used === bytes.length)
      [bytes, used] = [hash("sha256", `${seed} ${name} ${bytes.toString("hex")}`, "buffer"), 0];
    used += 4;
    return bytes.readUInt32BE(used - 4) / 2 ** 32;
  }
  return {
    next,
    below: (limit) => Math.floor(next() * limit),
    /** Takes `{ name: weight }`. */
    pick(weights) {
      let left = next() * Object.values(weights).reduce((sum, weight) => sum + weight);
      return Object.keys(weights).find((name) => {
        left -= weights[name];
        return left < 0;
      });
    },
  };
}
